// Which text gcc compiles the same with a precompiled header as without.
//
// A precompiled header is a dump of gcc's garbage-collected heap, which a later cc1plus loads. Whatever else the parser
// knew at the end of the head is lost, with no message. That is of three kinds:
//
// - Plain variables of gcc's. They hold the open `#pragma pack`, the registers that global variables have reserved, and
//   the class-keys that -Wmismatched-tags has seen.
// - Tables in the heap that are hashed by address, since the dump moves every object. One holds the priorities of
//   `init_priority` and `constructor(N)`.
// - Caches that are dropped first. Most can be filled again, but whether a concept was satisfied can change meanwhile.
//
// So a head is precompiled only if it holds nothing but what is listed as safe. The lists rest on going through the
// variables and tables of the C++ front end, the preprocessor and the x86 back end in gcc 11.3, 12.2, 13.3, 14.2 and
// 15.3. Standard C++17 keeps all its state in the heap. Everything else comes in by an attribute, a pragma, one of a
// few keywords, or a flag (plan/host_flags.hpp). Any other gcc gets no precompiled header, and nor does aarch64, whose
// back end keeps types outside the heap. To add a version, compare its variables and tables with the last one's.
//
// One loss has no word that shows it, and snapshot/head_trial.hpp catches that one.
#pragma once

#include <optional>
#include <string>

namespace cudac::snapshot {

constexpr bool is_known_gcc(unsigned major) { return major >= 11 && major <= 15; }

/// A header that starts with this does not compile with a gcc that the lists do not cover.
constexpr std::string_view known_gcc_only =
    "#if defined __clang__ || !defined __x86_64__ || __GNUC__ < 11 || __GNUC__ > 15\n"
    "#include \"no precompiled header is known to be safe with this compiler\"\n"
    "#endif\n";

/// The pragmas that are safe, and those of them that are still in force.
class Pragmas {
  public:
    /// For a line that starts with #pragma. False if it is not known to be safe.
    bool read(std::string_view line);
    [[nodiscard]] bool is_any_in_force() const { return visibilities_ != 0 || packings_ != 0 || saved_options_ != 0; }

  private:
    int visibilities_ = 0;
    int packings_ = 0;
    int saved_options_ = 0;
};

struct Hazard {
    std::size_t offset = 0;
    std::string text;
};

/// The first thing in preprocessed text that is not known to be safe. A tail is held to the same lists, since it could
/// ask for what the head has lost, but it may have any directive other than a pragma.
std::optional<Hazard> find_hazard_in_head(std::string_view text);
std::optional<Hazard> find_hazard_in_tail(std::string_view text);

}  // namespace cudac::snapshot
