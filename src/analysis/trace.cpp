#include "analysis/trace.hpp"

#include <fmt/format.h>

#include <deque>
#include <fstream>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "os/io.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/error.hpp"

namespace cudac::analysis {
namespace {

struct Event {
    std::string name;
    std::string phase;
    std::string detail;
    std::uint32_t process = 0;
    double start_us = 0;
    double duration_us = 0;
};

/// Hands on each object of `traceEvents`.
class EventParser : public nlohmann::json_sax<nlohmann::json> {
  public:
    explicit EventParser(std::function<void(const Event&)> visit) : visit_(std::move(visit)) {}

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool number_integer(number_integer_t value) override { return number(static_cast<double>(value)); }
    bool number_unsigned(number_unsigned_t value) override { return number(static_cast<double>(value)); }
    bool number_float(number_float_t value, const string_t& /*text*/) override { return number(value); }

    bool string(string_t& value) override {
        if (is_in_events_ && depth_ == event_depth && key_ == "name") event_.name = value;
        if (is_in_events_ && depth_ == event_depth && key_ == "ph") event_.phase = value;
        if (is_in_events_ && depth_ == event_depth + 1 && (key_ == "detail" || key_ == "name")) event_.detail = value;
        if (key_ == "inputFiles" && source.empty()) source = value;
        return true;
    }

    bool key(string_t& name) override {
        key_ = name;
        if (depth_ == 1) is_in_events_ = name == "traceEvents";
        return true;
    }

    bool start_object(std::size_t /*size*/) override { return start_array(0); }

    bool end_object() override {
        if (is_in_events_ && depth_ == event_depth) {
            visit_(event_);
            event_ = {};
        }
        return end_array();
    }

    bool start_array(std::size_t /*size*/) override {
        constexpr int deepest = 32;
        if (++depth_ > deepest) throw Failure("it is nested too deeply");
        return true;
    }

    bool end_array() override { return --depth_ >= 0; }

    bool parse_error(std::size_t position, const std::string& /*token*/,
                     const nlohmann::json::exception& /*error*/) override {
        throw Failure(fmt::format("it is cut short or damaged, at byte {}", position));
    }

    std::string source;

  private:
    static constexpr int event_depth = 3;

    bool number(double value) {
        constexpr double most_processes = 1e9;
        constexpr double longest_us = 1e17;
        if (!is_in_events_ || depth_ != event_depth) return true;
        if (is_one_of(key_, {"ts", "dur"}) && std::abs(value) > longest_us)
            throw Failure("an event has an impossible time");
        if (key_ == "pid") event_.process = static_cast<std::uint32_t>(std::clamp(value, 0.0, most_processes));
        if (key_ == "ts") event_.start_us = value;
        if (key_ == "dur") event_.duration_us = std::max(value, 0.0);
        return true;
    }

    std::function<void(const Event&)> visit_;
    Event event_;
    std::string key_;
    int depth_ = 0;
    bool is_in_events_ = false;
};

/// Events that lie within each other, such as headers within headers.
class NestedSpans {
  public:
    void add(const Event& event, std::string name) {
        const auto [place, is_new] = numbers_.try_emplace(std::move(name), names_.size());
        if (is_new) names_.push_back(&place->first);
        spans_.push_back(
            {event.process, place->second, event.start_us, event.start_us + event.duration_us, spans_.size()});
    }

    /// In the order of their starts, with the name of the one around each. One within its namesake has no time.
    void visit_all(const std::function<void(const std::string& name, const std::string& outer, double ms)>& visit) {
        // Of two with the same times, the outer one is written last.
        std::ranges::sort(spans_, {}, [](const Span& each) {
            return std::tuple(each.process, each.start_us, -each.end_us, ~each.place);
        });
        std::vector<const Span*> open;
        std::vector<unsigned> times_open(names_.size());
        for (const auto& span : spans_) {
            for (; !open.empty() && (open.back()->process != span.process || open.back()->end_us < span.end_us ||
                                     open.back()->end_us <= span.start_us);
                 open.pop_back())
                --times_open[open.back()->name];
            visit(*names_[span.name], open.empty() ? "" : *names_[open.back()->name],
                  times_open[span.name]++ == 0 ? (span.end_us - span.start_us) / 1000 : 0);
            open.push_back(&span);
        }
    }

  private:
    struct Span {
        std::uint32_t process;
        std::uint32_t name;
        double start_us;
        double end_us;
        std::size_t place;
    };

    std::deque<Span> spans_;
    std::unordered_map<std::string, std::uint32_t> numbers_;
    std::vector<const std::string*> names_;
};

class CostCollector {
  public:
    explicit CostCollector(const std::string& directory) : directory_(directory) {}

    void add(const Event& event) {
        const auto ms = event.duration_us / 1000;
        const auto& name = event.name;
        os::throw_if_interrupted();
        if (event.phase == "M") return describe(stages_[event.process], event);
        if (event.phase != "X") return;
        auto& stage = stages_[event.process];
        stage.start_us = std::min(stage.start_us, event.start_us);
        stage.end_us = std::max(stage.end_us, event.start_us + event.duration_us);

        if (name == "Processing Header File") headers_.add(event, event.detail);
        // The detail is the template's name, and then the instance's in square brackets.
        if (name.starts_with("Instantiating Template"))
            templates_.add(event, event.detail.substr(0, event.detail.find(" [")));
        if (name == "OptFunction") costs_.kernels[event.detail].cicc_ms += ms;
        if (name == "Optimizing compilation unit") costs_.kernels[event.detail].ptxas_ms += ms;
        if (is_one_of(name, {"LibNVVM", "Total PTXAS Time", "Generating NVVM IR"})) costs_.device_code_ms += ms;
    }

    SourceCosts finish() {
        for (const auto& [process, stage] : stages_) {
            const auto ms = std::max(stage.end_us - stage.start_us, 0.0) / 1000;
            costs_.ms += ms;
            if (stage.is_for_device && stage.architecture != 0) costs_.by_architecture[stage.architecture] += ms;
        }
        if (costs_.ms == 0) throw Failure("it has no events");
        std::map<std::string, std::string> paths{{"", ""}};
        const auto path_of = [&](const std::string& name) -> const std::string& {
            const auto [place, is_new] = paths.try_emplace(name);
            if (is_new) place->second = path::normal(path::join(directory_, name));
            return place->second;
        };
        headers_.visit_all([&](const std::string& name, const std::string& outer, double ms) {
            const auto [place, is_new] = costs_.headers.try_emplace(path_of(name));
            if (is_new && outer.empty()) costs_.own_includes.push_back(place->first);
            place->second.ms += ms;
            place->second.by_includer[path_of(outer)] += ms;
        });
        templates_.visit_all([&](const std::string& name, const std::string& /*outer*/, double ms) {
            auto& cost = costs_.templates[name];
            cost.ms += ms;
            ++cost.instances;
        });
        // cicc also optimises the functions that it then inlines, and ptxas never sees those.
        const auto is_in_ptxas = [](const auto& kernel) { return kernel.second.ptxas_ms > 0; };
        if (std::ranges::any_of(costs_.kernels, is_in_ptxas)) std::erase_if(costs_.kernels, std::not_fn(is_in_ptxas));
        return std::move(costs_);
    }

  private:
    struct Stage {
        double start_us = std::numeric_limits<double>::max();
        double end_us = 0;
        bool is_for_device = false;
        unsigned architecture = 0;
    };

    /// A thread is named as in "k.cu [sm_90]".
    static void describe(Stage& stage, const Event& event) {
        if (event.name == "process_name")
            stage.is_for_device =
                is_one_of(event.detail, {"cicc", "ptxas", "gcc (preprocessing 1)", "clang (preprocessing 1)"});
        if (event.name == "thread_name" && event.detail.ends_with(']'))
            stage.architecture =
                static_cast<unsigned>(leading_number(event.detail.substr(event.detail.rfind('_') + 1)));
    }

    const std::string& directory_;
    SourceCosts costs_;
    std::map<std::uint32_t, Stage> stages_;
    NestedSpans headers_;
    NestedSpans templates_;
};

}  // namespace

SourceCosts read_trace(const std::string& file, const std::string& directory) {
    try {
        CostCollector collector(directory);
        EventParser parser([&](const Event& event) { collector.add(event); });
        // A mapping would count as this process's memory.
        std::ifstream stream(file, std::ios::binary);
        if (!stream) os::fail("open", file);
        nlohmann::json::sax_parse(stream, &parser);
        auto costs = collector.finish();
        costs.source = parser.source.empty() ? file : parser.source;
        return costs;
    } catch (const Failure& error) {
        throw Failure(
            fmt::format("{} is not a whole trace of nvcc --fdevice-time-trace: {}", quoted_text(file), error.what()));
    }
}

}  // namespace cudac::analysis
