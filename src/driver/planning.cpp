#include "driver/planning.hpp"

#include "driver/anonymous_checkout.hpp"
#include "os/path.hpp"
#include "plan/plain_compile.hpp"
#include "plan/planner.hpp"

namespace cudac::driver {
namespace {

plan::Options options_for(const Invocation& invocation, const Session& session) {
    const auto& directory = session.context.working_directory;
    const bool is_build = invocation.mode == Mode::build;
    const auto inputs = invocation.call.inputs();
    return {.files = {inputs, is_build ? plan::plain_names_for(inputs, directory) : std::vector<plan::PlainName>(),
                      invocation.destinations},
            .working_directory = directory,
            .base_dirs = session.base_dirs(invocation.call),
            .relocate = session.settings.cache_relocate && session.cache.is_on(),
            .depfile_style = is_build ? plan::DepfileStyle::complete : plan::DepfileStyle::nvcc,
            .folder_aliases = invocation.folder_aliases,
            .list_resources = invocation.list_resources,
            .count_spills = invocation.count_spills};
}

launch::Answer list_stages(const AnonymousCheckout& checkout, const plan::CallFiles& files,
                           const os::Environment& environment, launch::ToolQuery& query) {
    const auto& call = checkout.call();
    const auto* architecture = flags::find_item(call.all, "gpu-architecture");
    launch::Question question{.argv = plan::listing_command(call, files),
                              .circumstances = checkout.real_paths(),
                              .depends_on_gpu = architecture != nullptr && architecture->value == "native",
                              .is_for_wrapper = launch::may_be_wrapper(call.nvcc)};
    // --threads in an options file or a variable cannot be left out, and before 12.9 it breaks --dryrun.
    const auto count_threads = [](const flags::Items& items) {
        return std::count_if(items.begin(), items.end(), [](const auto& item) { return item.is("threads"); });
    };
    const bool overrides_threads = count_threads(call.all) > count_threads(call.given);
    if (overrides_threads)
        question.variables["NVCC_APPEND_FLAGS"] = environment.get("NVCC_APPEND_FLAGS") + " --threads 1";
    auto answer = query.ask(question);
    auto& text = answer.exit.err;
    text = checkout.with_real_paths(text);
    if (const auto at = text.find("option 'threads'"); overrides_threads && at != std::string::npos) {
        const auto start = text.rfind('\n', at) + 1;
        text.erase(start, text.find('\n', at) + 1 - start);
    }
    if (!answer.exit.ok() && !contains(text, "nvcc fatal")) throw NotUnderstood("nvcc --dryrun fails");
    return answer;
}

/// Turns a call for PTX or a fatbin into one for an object, and returns the role of what it asked for.
plan::Role compile_instead(flags::Call& call) {
    const auto product = flags::find_item(call.given, "ptx") != nullptr ? plan::Role::ptx : plan::Role::fatbin_source;
    for (auto* items : {&call.given, &call.all})
        std::ranges::replace_if(
            *items, [](const flags::Item& item) { return item.is("ptx") || item.is("fatbin"); }, flags::item("-c"));
    return product;
}

[[noreturn]] void leave_to_wrapper(const flags::Call& call, std::string_view conduct) {
    throw NeedsFallback(FallbackReason::wrapper, fmt::format("the wrapper {} {}", call.nvcc, conduct));
}

}  // namespace

std::variant<PlannedCall, CallResult> plan_call(const Invocation& invocation, const Session& session,
                                                launch::ToolQuery& query) {
    if (const auto obstacle = os::SharedDirectory::obstacle(); !obstacle.empty()) throw NotUnderstood(obstacle);
    auto call = invocation.call;
    auto options = options_for(invocation, session);
    // `verify` compares the bytes with those of the call as it stands.
    if (invocation.only_reads_device_code && session.cache.is_on() && session.settings.verify == 0)
        options.only_product = compile_instead(call);
    if (invocation.is_plain_compile) {
        auto graph = plan::make_plain_graph(call, options);
        graph.temporary_directory = session.environment.find("TMPDIR").value_or("/tmp");
        session.shortcuts.rewrite(graph, {session.cache.is_on(), session.settings.job_limit()});
        return PlannedCall{std::move(graph)};
    }
    const AnonymousCheckout checkout(call, options);
    const auto [list, wrapper] = list_stages(checkout, options.files, session.environment, query);
    if (!list.ok()) {
        if (wrapper.outlives_nvcc || !wrapper.obstacle.empty()) leave_to_wrapper(call, "may act on nvcc's refusal");
        auto refusal = plan::read_refusal(list.out + list.err);
        return CallResult{
            .exit_code = list.code, .has_invalid_flags = refusal.is_about_flags, .plan = {std::move(refusal.messages)}};
    }
    auto graph = plan::make_graph(plan::read_listing(list.err, query.as_function()), call, options);
    if (!wrapper.obstacle.empty()) leave_to_wrapper(call, wrapper.obstacle);
    // Where nvcc's list sets a variable too, it has started from the wrapper's value.
    graph.variables.insert(wrapper.variables.begin(), wrapper.variables.end());
    auto mode_note = modes::apply_modes(graph, session.mode_settings.modes);
    session.shortcuts.rewrite(graph, {session.cache.is_on(), session.settings.job_limit()});
    return PlannedCall{std::move(graph), wrapper.outlives_nvcc, std::move(mode_note)};
}

}  // namespace cudac::driver
