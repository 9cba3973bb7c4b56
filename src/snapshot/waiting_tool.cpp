#include "snapshot/waiting_tool.hpp"

#include "os/path.hpp"
#include "support/log.hpp"

namespace cudac::snapshot {

bool WaitingTool::pick(std::vector<Candidate>& all, bool can_do_both) {
    const auto choice = choose_valid(all, offered_);
    const auto* awaited = choice.awaited;
    if (awaited == nullptr && choice.into != nullptr) {
        claim_ = head_store->try_claim(choice.into->key);
        if (claim_) into = *choice.into;
        awaited = claim_ ? nullptr : choice.into;
    }
    // Waiting takes no longer than parsing the same head, and leaves the core to others.
    if (awaited != nullptr && attempt.may_be_postponed) {
        is_head_made = [store = std::make_shared<HeadStore>(site.cache.store().directory(), 0), key = awaited->key] {
            return !store->is_claimed(key);
        };
        return false;
    }
    if (choice.from != nullptr) from = *choice.from;
    if (into && !can_do_both) from.reset();
    candidates_ = std::move(all);
    return from || into;
}

std::string WaitingTool::path_here(const std::string& tools_path) {
    if (!path::is_within(tools_path, protocol::run_directory))
        return workspace.path_of(workspace.file_at(tools_path).value());
    return own_file(path::relative(tools_path, protocol::run_directory));
}

bool WaitingTool::is_valid(const Candidate& /*candidate*/, const Record& record) {
    return std::all_of(record.scratch_reads.begin(), record.scratch_reads.end(), [&](const auto& read) {
        return os::is_file(path_here(read.first)) && os::digest_of_file(path_here(read.first)) == read.second;
    });
}

void WaitingTool::attach(os::Launch& launch, const std::string& program, const std::string& input) {
    input_ = input;
    since_start_ = {};
    // Copies of one compiler have the same temporary names, so each needs a directory of its own.
    launch::Variables variables{{protocol::program_variable, program},
                                {protocol::input_variable, input},
                                {protocol::idle_variable, fmt::to_string(site.resume.idle_timeout_s)},
                                {"TMPDIR", protocol::run_directory}};
    if (from) {
        const auto directory = head_store->directory_of(from->key);
        for (std::size_t i = 0; i < offered_->scratch_writes.size(); ++i)
            os::copy_file(path::join(directory, fmt::to_string(i)), path_here(offered_->scratch_writes[i]));
        if (!offered_->messages.empty()) os::write_file(path_here(protocol::messages_file), offered_->messages);
        head_store->note_use(from->key);
        variables[protocol::from_variable] = directory;
    }
    if (into) {
        variables[protocol::into_variable] = head_store->directory_of(into->key);
        variables[protocol::cut_variable] = fmt::to_string(into->cut.offset);
    }
    channel_.emplace(launch, own_file());
    for (const auto& [name, value] : variables) launch.environment.variables[name] = value;
    is_attached = true;
}

void WaitingTool::watch(os::Process& process, launch::Pulse& pulse) {
    if (is_attached)
        read_events(&process);
    else
        claim_.reset();
    // The copy that does the work descends from the waiting tool, and not from the process that was started.
    if (pulse.memory_kb && copy_ != 0) {
        const auto used_kb = os::memory_of_tree_kb(copy_);
        peak_kb_ = std::max(peak_kb_, used_kb);
        *pulse.memory_kb += used_kb;
    }
    pulse.is_making_head = claim_.has_value();
    ResumedRun::watch(process, pulse);
}

void WaitingTool::read_events(os::Process* process) {
    constexpr std::uint64_t no_room_s = 60;
    using enum protocol::Event;
    while (const auto message = channel_->receive()) {
        switch (message->event) {
            case resumed:
                copy_ = static_cast<int>(message->value);
                head = std::move(offered_);
                skipped_ms = head->saves_ms;
                os::add_uses(tool().skipped(), head->trace);
                attempt.note_shortcut(resume_name);
                log::debug("{} resumes after {} bytes", stage.kind->name, from->cut.offset);
                break;
            case not_resumed: head_store->remove(from->key); break;
            case at_cut: {
                has_reached_cut_ = true;
                const bool is_left = process != nullptr && leave_head(*process, static_cast<int>(message->value));
                channel_->answer(is_left);
                if (is_left) break;
                head_store->refuse(into->key, no_room_s);
                claim_.reset();
                break;
            }
            case waiting: claim_.reset(); break;
            case opened_copy: break;
            case named: has_real_names = true; break;
            case name_used:
                refuse_from(static_cast<std::size_t>(message->value), true);
                trouble_ = fmt::format("it used one of its file names within the head, by byte {}", message->value);
                break;
            case lost:
                // A copy that uses a name ends itself.
                if (trouble_.empty()) trouble_ = "the resumed compiler was killed or stopped";
                break;
        }
    }
}

void WaitingTool::refuse_from(std::size_t offset, bool is_shared) {
    constexpr std::uint64_t day_s = 86'400;
    const auto first = std::find_if(candidates_.begin(), candidates_.end(), [&](const Candidate& each) {
        return each.is_shared == is_shared && each.cut.offset >= offset;
    });
    if (first != candidates_.end()) head_store->refuse(first->key, day_s);
}

bool WaitingTool::leave_head(os::Process& process, int waiter) {
    const auto decline = [&](std::string_view reason) {
        log::debug("{} does not wait after its head: {}", stage.kind->name, reason);
        return false;
    };
    process.pump(0);
    if (!has_one_thread(waiter)) return decline("it has several threads");
    if (process.output_size() != process.err_so_far().size()) return decline("it has written to its standard output");
    try {
        Record record{.trace = tool().trace_so_far(),
                      .messages = std::string(process.err_so_far()),
                      .saves_ms = skipped_ms + static_cast<std::uint64_t>(since_start_.elapsed_ms())};
        auto& trace = record.trace;
        const auto is_scratch = [&](const std::string& path) { return workspace.file_at(path).has_value(); };
        // A copy could not follow a path into this build's scratch directory.
        const auto is_real_scratch = [&](const std::string& path) {
            return path::is_within(path, workspace.directory());
        };
        if (head) {
            record.scratch_reads = head->scratch_reads;
            trace.written.insert(head->scratch_writes.begin(), head->scratch_writes.end());
        }
        std::uint64_t file_bytes = 0;
        for (const auto& path : trace.written) {
            if (is_real_scratch(path)) return decline("it knows where its scratch directory is");
            if (!is_scratch(path) || !os::is_file(path_here(path))) continue;
            record.scratch_writes.push_back(path);
            file_bytes += os::status(path_here(path)).stamp.size;
        }
        for (const auto& [path, stamp] : trace.read) {
            if (is_real_scratch(path) || path == input_) return decline("it has read its input in another way");
            if (is_scratch(path) && !trace.written.contains(path))
                record.scratch_reads[path] = os::digest_of_file(path_here(path));
        }
        if (trace.has_failed_write || !may_wait(record)) return decline("it has printed a message, or failed to write");
        record.dependencies = site.cache.tracker().observe(trace, tool().launch().environment,
                                                           {.preprocesses = stage.kind->preprocesses}, is_scratch);
        os::forget_paths(trace, is_scratch);
        if (!head_store->create(into->key, summary_of(*into, os::memory_of_tree_kb(waiter) + file_bytes / 1024),
                                record))
            return decline("there is no room for it");
        for (std::size_t i = 0; i < record.scratch_writes.size(); ++i)
            os::copy_file(path_here(record.scratch_writes[i]),
                          path::join(head_store->directory_of(into->key), fmt::to_string(i)));
    } catch (const cache::Uncacheable& reason) {
        return decline(reason.what());
    } catch (const Failure& error) {
        head_store->remove(into->key);
        return decline(error.what());
    }
    log::debug("{} waits after {} bytes", stage.kind->name, into->cut.offset);
    return true;
}

std::string WaitingTool::doubt_about(launch::StageResult& result) {
    if (!is_attached) return "";
    read_events(nullptr);
    if (into && !has_reached_cut_ && result.exit.ok()) {
        // Else one job after another would try to make it, while all the others wait.
        log::debug("{} cannot wait: it did not stop at the end of its head", stage.kind->name);
        refuse_from(head ? from->cut.offset + 1 : 0, into->is_shared);
    }
    claim_.reset();
    result.exit.peak_rss_kb = std::max(result.exit.peak_rss_kb, peak_kb_);
    if (!trouble_.empty()) return trouble_;
    // A tool that may wait is started through the loader, and is told its real path only if it asks where this link
    // leads.
    if (const auto& trace = tool().trace(); trace.read.contains("/proc/self/exe") ||
                                            trace.probed.contains("/proc/self/exe") ||
                                            trace.resolved.contains("/proc/self/exe"))
        return "it looked at its own program";
    const bool has_compile_error = result.exit.signal == 0 && contains(result.exit.err, "): error");
    return result.exit.ok() || has_compile_error ? "" : "it failed, and named no line of the source";
}

}  // namespace cudac::snapshot
