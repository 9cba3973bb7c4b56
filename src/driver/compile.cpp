#include "driver/compile.hpp"

#include "driver/fallback.hpp"
#include "driver/mode_findings.hpp"
#include "driver/recording.hpp"
#include "driver/staged_build.hpp"
#include "driver/temporary_folders.hpp"
#include "driver/verify.hpp"
#include "support/log.hpp"

namespace cudac::driver {
namespace {

CallResult restore_or_build(const Invocation& invocation, Session& session) {
    InvocationCache cache(invocation, session);
    if (invocation.plan_only) return build_in_stages(invocation, session, cache);
    const bool is_verified = is_chosen_for_verifying(session.settings.verify);
    std::optional<CallResult> result;
    std::optional<os::FileLock> lock;
    if (session.cache.is_on()) {
        // Verifying moves the outputs aside for a moment, so it needs the lock on a hit too.
        if (!is_verified) result = cache.restore();
        if (result) return std::move(*result);
        lock = session.wait_for_lock(cache.lock_path());
        result = cache.restore();
    }
    if (!result) result = build_in_stages(invocation, session, cache);
    if (is_verified) verify(invocation, session, cache.key(), *result);
    return std::move(*result);
}

/// Whatever keeps cudac from finishing the call, the result names a fallback.
CallResult attempt(const Invocation& invocation, Session& session) {
    if (const auto reason = flags::pass_through_reason(invocation.call))
        return {.fallback = Fallback{*reason, std::string(name_of(*reason))}};
    try {
        auto result = restore_or_build(invocation, session);
        restore_real_names(result, invocation.folder_aliases);
        return result;
    } catch (const NeedsFallback& need) {
        return {.fallback = Fallback{need.reason(), need.what()}};
    } catch (const UsageError&) {
        throw;
    } catch (const std::exception& trouble) {
        return {.fallback =
                    Fallback{FallbackReason::own_trouble, fmt::format("cudac ran into trouble: {}", trouble.what())}};
    }
}

/// The stages of an object include the host's pass over the source, which device code alone need not get through.
bool has_failed_for_sake_of_object(const CallResult& result) {
    for (std::size_t index = 0; index < result.stages.size(); ++index) {
        if (result.stages[index].status == launch::Status::failed) return result.plan.stages[index].arch.empty();
    }
    return result.exit_code != 0 || result.fallback;
}

void note_cache_state(CallResult& result, Session& session) {
    if (result.cache.result == "off")
        result.cache.reason = result.fallback         ? "the call went to nvcc whole"
                              : session.cache.is_on() ? "nothing was built"
                                                      : "the cache is off";
    if (const auto fault = session.cache.store().fault(); !fault.empty()) result.cache.reason += "; " + fault;
    if (session.cache.store().is_closed_to_us())
        result.warnings.push_back(fmt::format(
            "the cache {} is another user's, so nothing is cached. Set cache.dir, or share it with `chmod -R g+rwX`",
            session.cache.store().directory()));
    if (auto* shared = session.cache.shared()) {
        shared->finish();
        append(result.warnings, shared->warnings());
    }
}

}  // namespace

CallResult compile(const Invocation& invocation, Session& session) {
    if (log::is_open())
        log::debug("call in {}: {}", session.context.working_directory, join(invocation.call.argv(), " "));
    auto result = attempt(invocation, session);
    if (invocation.only_reads_device_code && has_failed_for_sake_of_object(result)) {
        auto as_it_stands = invocation;
        as_it_stands.only_reads_device_code = false;
        result = attempt(as_it_stands, session);
    }
    note_cache_state(result, session);
    if (invocation.plan_only) return result;
    session.cache.store().count(result.fallback ? fmt::format("passed through: {}", name_of(result.fallback->reason))
                                : result.exit_code != 0 ? "failed"
                                                        : result.cache.result);
    if (result.fallback && invocation.is_wanted({})) {
        log::debug("falling back to plain nvcc: {}", result.fallback->detail);
        run_plain_nvcc(invocation, session, result);
    }
    add_mode_findings(result, invocation, session);
    record_call(invocation, result, session);
    return result;
}

}  // namespace cudac::driver
