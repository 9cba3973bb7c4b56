#include <map>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <utility>

#include "engine/runner.hpp"
#include "os/signals.hpp"

namespace cudac::engine {
namespace {

class ThreadRunner : public Runner {
  public:
    explicit ThreadRunner(Machine& machine) : machine_(machine) {}
    ThreadRunner(const ThreadRunner&) = delete;
    ThreadRunner& operator=(const ThreadRunner&) = delete;
    ~ThreadRunner() override {
        constexpr unsigned moment_ms = 40;
        for (auto& [id, thread] : threads_) thread.stop.request_stop();
        while (!threads_.empty()) take_events(moment_ms);
    }

    void start(JobId id, const Job& job, bool is_remote) override {
        const auto lease = job.lease ? job.lease : std::make_shared<Lease>();
        const std::stop_source stop;
        auto thread = machine_.start_thread([this, id, is_remote, lease, stop, work = job.work] {
            auto outcome = Outcome::cancelled;
            try {
                Control control(*this, id, is_remote, *lease, stop.get_token());
                outcome = work(control);
            } catch (...) {
                const std::lock_guard lock(mutex_);
                if (!error_) error_ = std::current_exception();
            }
            post(JobFinished{id, outcome});
        });
        threads_[id] = {std::move(thread), stop};
    }

    void request_stop(JobId id) override {
        // Its end may be among the events that the scheduler has been given, and has yet to come to.
        if (const auto found = threads_.find(id); found != threads_.end()) found->second.stop.request_stop();
    }

    std::vector<Event> wait(unsigned moment_ms) override {
        auto events = take_events(moment_ms);
        os::throw_if_interrupted();
        const std::lock_guard lock(mutex_);
        if (error_) std::rethrow_exception(error_);
        return events;
    }

  private:
    class Control : public JobControl {
      public:
        Control(ThreadRunner& runner, JobId id, bool is_remote, Lease& lease, std::stop_token stop)
            : runner_(runner), id_(id), is_remote_(is_remote), lease_(lease), stop_(std::move(stop)) {}

        [[nodiscard]] bool is_remote() const override { return is_remote_; }
        [[nodiscard]] Lease& lease() const override { return lease_; }
        [[nodiscard]] std::stop_token stop_token() const override { return stop_; }

        [[nodiscard]] bool is_ready(const std::string& file) const override {
            const std::lock_guard lock(runner_.mutex_);
            return runner_.ready_.contains(file);
        }

        void announce(Words files) override {
            {
                const std::lock_guard lock(runner_.mutex_);
                runner_.ready_.insert(files.begin(), files.end());
            }
            runner_.post(FilesReady{std::move(files)});
        }

        void release_core() override { runner_.post(CoreReleased{id_}); }
        void add(std::vector<Job> jobs) override { runner_.post(JobsAdded{id_, std::move(jobs)}); }

      private:
        ThreadRunner& runner_;
        JobId id_;
        bool is_remote_;
        Lease& lease_;
        std::stop_token stop_;
    };

    struct Thread {
        std::thread thread;
        std::stop_source stop;
    };

    void post(Event event) {
        const std::lock_guard lock(mutex_);
        events_.push_back(std::move(event));
        machine_.wake();
    }

    std::vector<Event> take_events(unsigned moment_ms) {
        machine_.wait(moment_ms);
        std::unique_lock lock(mutex_);
        auto events = std::exchange(events_, {});
        lock.unlock();
        for (const auto& event : events) {
            if (const auto* finished = std::get_if<JobFinished>(&event))
                threads_.extract(finished->job).mapped().thread.join();
        }
        return events;
    }

    Machine& machine_;
    std::mutex mutex_;
    std::vector<Event> events_;
    std::exception_ptr error_;
    std::unordered_set<std::string> ready_;
    std::map<JobId, Thread> threads_;
};

}  // namespace

std::unique_ptr<Runner> make_thread_runner(Machine& machine) { return std::make_unique<ThreadRunner>(machine); }

}  // namespace cudac::engine
