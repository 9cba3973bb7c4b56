#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <utility>

#include "execute/runner.hpp"
#include "os/signals.hpp"

namespace cudac::execute {
namespace {

class ThreadRunner : public Runner {
  public:
    ThreadRunner() = default;
    ThreadRunner(const ThreadRunner&) = delete;
    ThreadRunner& operator=(const ThreadRunner&) = delete;
    ~ThreadRunner() override {
        for (auto& [id, thread] : threads_) thread.request_stop();
    }

    void start(JobId id, const Job& job, bool is_remote) override {
        const auto lease = job.lease ? job.lease : std::make_shared<MemoryLease>();
        threads_[id] = std::jthread([this, id, is_remote, lease, work = job.work](const std::stop_token& stop) {
            try {
                Control control(*this, id, is_remote, *lease, stop);
                post(JobFinished{id, work(control)});
            } catch (...) {
                const std::lock_guard lock(mutex_);
                if (!error_) error_ = std::current_exception();
                has_events_.notify_one();
            }
        });
    }

    void request_stop(JobId id) override { threads_.at(id).request_stop(); }

    std::vector<Event> wait() override {
        constexpr std::chrono::milliseconds moment{40};
        std::unique_lock lock(mutex_);
        has_events_.wait_for(lock, moment, [&] { return !events_.empty() || error_; });
        os::throw_if_interrupted();
        if (error_) std::rethrow_exception(error_);
        auto events = std::exchange(events_, {});
        lock.unlock();
        for (const auto& event : events) {
            if (const auto* finished = std::get_if<JobFinished>(&event)) threads_.erase(finished->job);
        }
        return events;
    }

  private:
    class Control : public JobControl {
      public:
        Control(ThreadRunner& runner, JobId id, bool is_remote, MemoryLease& lease, std::stop_token stop)
            : runner_(runner), id_(id), is_remote_(is_remote), lease_(lease), stop_(std::move(stop)) {}

        [[nodiscard]] bool is_remote() const override { return is_remote_; }
        [[nodiscard]] MemoryLease& memory() const override { return lease_; }
        [[nodiscard]] std::stop_token stop_token() const override { return stop_; }

        [[nodiscard]] bool is_ready(const std::string& file) const override {
            const std::lock_guard lock(runner_.mutex_);
            return runner_.ready_.contains(file);
        }

        void wait_for_files() override {
            std::unique_lock lock(runner_.mutex_);
            runner_.has_files_.wait(lock, stop_, [&] { return runner_.ready_.size() > files_seen_; });
            files_seen_ = runner_.ready_.size();
        }

        void announce(Words files) override {
            {
                const std::lock_guard lock(runner_.mutex_);
                runner_.ready_.insert(files.begin(), files.end());
            }
            runner_.has_files_.notify_all();
            runner_.post(FilesReady{std::move(files)});
        }

        void release_core() override { runner_.post(CoreReleased{id_}); }
        void add(std::vector<Job> jobs) override { runner_.post(JobsAdded{id_, std::move(jobs)}); }

      private:
        ThreadRunner& runner_;
        JobId id_;
        bool is_remote_;
        MemoryLease& lease_;
        std::stop_token stop_;
        std::size_t files_seen_ = 0;
    };

    void post(Event event) {
        const std::lock_guard lock(mutex_);
        events_.push_back(std::move(event));
        has_events_.notify_one();
    }

    std::mutex mutex_;
    std::condition_variable has_events_;
    std::condition_variable_any has_files_;
    std::vector<Event> events_;
    std::exception_ptr error_;
    std::unordered_set<std::string> ready_;
    // The threads come last, so that they are joined before what they use is gone.
    std::map<JobId, std::jthread> threads_;
};

}  // namespace

std::unique_ptr<Runner> make_thread_runner() { return std::make_unique<ThreadRunner>(); }

}  // namespace cudac::execute
