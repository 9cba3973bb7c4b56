// Checks that each function keeps to its stream, and gives the same bits from many threads, streams and devices.
#include <list>
#include <thread>

#include "calls.h"
#include "checks.h"
#include "report.h"

namespace check {
namespace {

// A stream with its own arrays, on the device that is current when it is made.
class Lane {
  public:
    Lane() : first_(random_floats(kCallFloats)), second_(random_floats(kCallFloats)), output_(kCallFloats) {
        REQUIRE_CUDA(cudaGetDevice(&device_));
        REQUIRE_CUDA(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
        REQUIRE_CUDA(cudaDeviceSynchronize());
    }
    ~Lane() { cudaStreamDestroy(stream_); }

    // Leaves the lane's device current.
    Floats run(const Call& call) {
        REQUIRE_CUDA(cudaSetDevice(device_));
        queue(call);
        return finish();
    }

    // Work on any other stream would break the capture or be missing from the graph.
    Floats run_as_graph(const Call& call) {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        REQUIRE_CUDA(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
        queue(call);
        REQUIRE_CUDA(cudaStreamEndCapture(stream_, &graph));
        REQUIRE_CUDA(cudaGraphInstantiate(&executable, graph, 0));
        REQUIRE_CUDA(cudaGraphLaunch(executable, stream_));
        const Floats result = finish();
        REQUIRE_CUDA(cudaGraphExecDestroy(executable));
        REQUIRE_CUDA(cudaGraphDestroy(graph));
        return result;
    }

  private:
    void queue(const Call& call) {
        REQUIRE_CUDA(cudaMemsetAsync(output_, 0, kCallFloats * sizeof(float), stream_));
        REQUIRE_CUDA(call.run({first_, second_, output_, stream_}));
    }

    Floats finish() {
        REQUIRE_CUDA(cudaStreamSynchronize(stream_));
        return output_.read();
    }

    DeviceArray first_, second_, output_;
    int device_ = 0;
    cudaStream_t stream_ = nullptr;
};

void check_graphs(const std::vector<Call>& calls) {
    Lane lane;
    for (const Call& call : calls) {
        const Floats expected = lane.run(call);
        expect(call.name + " in a graph", lane.run_as_graph(call) == expected);
    }
}

struct Worker {
    Lane lane;
    std::vector<Floats> expected;
    bool matched = true;
    std::thread thread;
};

void check_threads(const std::vector<Call>& calls, int rounds) {
    constexpr int kThreadsPerDevice = 4;
    int devices = 0, original_device = 0;
    REQUIRE_CUDA(cudaGetDeviceCount(&devices));
    REQUIRE_CUDA(cudaGetDevice(&original_device));
    std::list<Worker> workers;
    for (int device = 0; device < devices; ++device) {
        REQUIRE_CUDA(cudaSetDevice(device));
        for (int i = 0; i < kThreadsPerDevice; ++i) {
            Worker& worker = workers.emplace_back();
            for (const Call& call : calls) worker.expected.push_back(worker.lane.run(call));
        }
        // The threads then race to make the device's handles again.
        REQUIRE_CUDA(ck_release());
    }
    for (Worker& worker : workers) {
        worker.thread = std::thread([&] {
            for (size_t i = 0; i < rounds * calls.size(); ++i) {
                if (worker.lane.run(calls[i % calls.size()]) != worker.expected[i % calls.size()])
                    worker.matched = false;
            }
        });
    }
    for (Worker& worker : workers) {
        worker.thread.join();
        expect("a thread gets the results that it would get alone", worker.matched);
    }
    REQUIRE_CUDA(cudaSetDevice(original_device));
}

}  // namespace

void check_streams(Depth depth) {
    const std::vector<Call> calls = all_calls();
    check_graphs(calls);
    check_threads(calls, depth == Depth::kQuick ? 1 : 50);
}

}  // namespace check
