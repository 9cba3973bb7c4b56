#include "plan/host_flags.hpp"

#include <fmt/format.h>

namespace cudac::plan {
namespace {

using enum FlagSafety;

// Each list has a space around every name. A name stands for itself, for its `no-` form, and for any `=VALUE`.

constexpr std::string_view precompilable_features =
    " PIC pic PIE pie plt common visibility visibility-inlines-hidden semantic-interposition gnu-unique rtti "
    "exceptions "
    "non-call-exceptions asynchronous-unwind-tables unwind-tables threadsafe-statics use-cxa-atexit sized-deallocation "
    "aligned-new permissive elide-constructors operator-names signed-char unsigned-char char8_t short-enums "
    "strict-aliasing strict-overflow strict-enums wrapv trapv delete-null-pointer-checks lifetime-dse builtin "
    "fast-math math-errno finite-math-only trapping-math rounding-math signed-zeros signaling-nans associative-math "
    "reciprocal-math unsafe-math-optimizations fp-contract excess-precision cx-limited-range "
    "function-sections data-sections omit-frame-pointer stack-protector stack-protector-strong stack-protector-all "
    "stack-clash-protection cf-protection trivial-auto-var-init zero-call-used-regs tls-model ident "
    "inline inline-functions inline-limit optimize-sibling-calls unroll-loops unroll-all-loops peel-loops "
    "tree-vectorize tree-loop-vectorize tree-slp-vectorize vect-cost-model align-functions align-loops align-jumps "
    "merge-constants merge-all-constants toplevel-reorder devirtualize openmp openmp-simd random-seed "
    "template-depth template-backtrace-limit constexpr-depth constexpr-loop-limit constexpr-ops-limit max-errors "
    "diagnostics-color diagnostics-show-option diagnostics-show-caret diagnostics-urls message-length ";

constexpr std::string_view line_blind_features =
    " abi-version abi-compat-version concepts concepts-diagnostics-depth coroutines ms-extensions gnu-keywords asm "
    "access-control implicit-templates implicit-inline-templates pretty-templates extern-tls-init gnu89-inline "
    "short-wchar pack-struct strict-flex-arrays freestanding hosted dollars-in-identifiers exec-charset "
    "keep-inline-functions keep-static-functions zero-initialized-in-bss jump-tables stack-check split-stack "
    "instrument-functions patchable-function-entry float-store single-precision-constant prefetch-loop-arrays "
    "expensive-optimizations schedule-insns schedule-insns2 gcse ipa-cp-clone ipa-pta ipa-sra ipa-icf tree-pre "
    "tree-vrp "
    "tree-loop-distribute-patterns predictive-commoning split-loops unswitch-loops rename-registers web ivopts "
    "reorder-blocks reorder-functions reorder-blocks-and-partition var-tracking var-tracking-assignments "
    "file-prefix-map debug-prefix-map macro-prefix-map canonical-system-headers track-macro-expansion "
    "diagnostics-plain-output diagnostics-show-template-tree elide-type show-column "
    // clang's
    "color-diagnostics ansi-escape-codes error-limit constexpr-steps bracket-depth vectorize slp-vectorize addrsig "
    "limit-debug-info standalone-debug integrated-as aligned-allocation strict-vtable-pointers declspec "
    "debug-compilation-dir file-compilation-dir macro-backtrace-limit diagnostics-absolute-paths ";

constexpr std::string_view divisible_features =
    " sanitize sanitize-recover sanitize-trap sanitize-address-use-after-scope sanitize-undefined-trap-on-error "
    "debug-types-section eliminate-unused-debug-types eliminate-unused-debug-symbols ";

constexpr std::string_view stageable_features =
    " lto fat-lto-objects lto-partition use-linker-plugin record-gcc-switches verbose-asm input-charset "
    "coverage-mapping profile-instr-generate openacc ";

constexpr std::string_view precompilable_warnings =
    " all extra error pedantic fatal-errors psabi attributes pragmas unknown-pragmas undef cpp comment write-strings "
    "unused unused-function unused-variable unused-parameter unused-result unused-value unused-label "
    "unused-but-set-variable unused-but-set-parameter unused-local-typedefs shadow conversion sign-conversion "
    "sign-compare sign-promo float-conversion float-equal double-promotion narrowing cast-qual cast-align "
    "old-style-cast "
    "useless-cast zero-as-null-pointer-constant pointer-arith type-limits format format-security format-nonliteral "
    "format-overflow format-truncation return-type missing-declarations missing-field-initializers missing-braces "
    "missing-noreturn redundant-decls reorder non-virtual-dtor delete-non-virtual-dtor overloaded-virtual "
    "suggest-override extra-semi implicit-fallthrough switch switch-enum switch-default uninitialized "
    "maybe-uninitialized init-self null-dereference logical-op duplicated-cond duplicated-branches parentheses "
    "misleading-indentation empty-body vla array-bounds strict-aliasing strict-overflow deprecated "
    "deprecated-declarations deprecated-copy ignored-qualifiers address nonnull sequence-point ";

/// These start the names of machine options, which choose instructions and calling conventions.
constexpr auto machine_options = std::to_array<std::string_view>({"arch=",
                                                                  "tune=",
                                                                  "cpu=",
                                                                  "64",
                                                                  "32",
                                                                  "mmx",
                                                                  "sse",
                                                                  "ssse3",
                                                                  "avx",
                                                                  "fma",
                                                                  "f16c",
                                                                  "bmi",
                                                                  "popcnt",
                                                                  "lzcnt",
                                                                  "aes",
                                                                  "pclmul",
                                                                  "vaes",
                                                                  "vpclmul",
                                                                  "sha",
                                                                  "gfni",
                                                                  "amx",
                                                                  "adx",
                                                                  "movbe",
                                                                  "cx16",
                                                                  "crc32",
                                                                  "rdrnd",
                                                                  "rdseed",
                                                                  "xsave",
                                                                  "prfchw",
                                                                  "fpmath=",
                                                                  "cmodel=",
                                                                  "red-zone",
                                                                  "omit-leaf-frame-pointer",
                                                                  "prefer-vector-width=",
                                                                  "tls-dialect=",
                                                                  "branch-protection=",
                                                                  "outline-atomics",
                                                                  "little-endian",
                                                                  "abi=",
                                                                  "strict-align"});

bool lists(std::string_view list, std::string_view name) {
    if (name.starts_with("no-")) name.remove_prefix(3);
    name = name.substr(0, name.find('='));
    return !has_any_of(name, white_space) && contains(list, fmt::format(" {} ", name));
}

FlagSafety safety_of_feature(std::string_view name) {
    if (lists(precompilable_features, name) || starts_with_any(name, {"no-builtin-", "use-ld=", "no-lto"}))
        return precompilable;
    if (lists(line_blind_features, name)) return line_blind;
    if (lists(divisible_features, name)) return divisible;
    return lists(stageable_features, name) ? stageable : unknown;
}

/// A warning only prints.
FlagSafety safety_of_warning(std::string_view name) {
    if (name.starts_with("error=")) name.remove_prefix(name.find('=') + 1);
    const bool turns_off = name.starts_with("no-") && name != "no-template-body";
    return turns_off || name.empty() || lists(precompilable_warnings, name) ? precompilable : line_blind;
}

FlagSafety safety_of_assemblers(std::string_view flag) {
    if (is_one_of(flag, {"--noexecstack", "--fatal-warnings", "--no-warn", "-W", "-mbig-obj"}) ||
        starts_with_any(flag, {"--compress-debug-sections", "-mx86-used-note=", "-march=", "-I"}))
        return precompilable;
    return starts_with_any(flag, {"-g", "--g"}) ? stageable : unknown;
}

FlagSafety safety_of_preprocessors(std::string_view flag) {
    return flag.size() > 2 && starts_with_any(flag, {"-D", "-U"}) ? precompilable : unknown;
}

FlagSafety least_of(std::string_view commas, FlagSafety (*safety)(std::string_view)) {
    auto least = precompilable;
    for (const auto& flag : split(commas, ",")) least = std::min(least, safety(flag));
    return least;
}

FlagSafety safety_of_flag(std::string_view word) {
    const auto rest = word.substr(std::min<std::size_t>(2, word.size()));
    if (word.starts_with("-Wa,")) return least_of(rest.substr(2), safety_of_assemblers);
    if (word.starts_with("-Wp,")) return least_of(rest.substr(2), safety_of_preprocessors);
    // A compile ignores the linker's flags.
    if (starts_with_any(word, {"-Wl,", "-l", "-static-lib"}) ||
        is_one_of(word, {"-shared", "-static", "-pie", "-no-pie", "-rdynamic", "-s", "-nostdlib"}))
        return precompilable;
    if (word.starts_with("-W")) return safety_of_warning(rest);
    if (word.starts_with("-f")) return safety_of_feature(rest);
    if (word.starts_with("-m")) {
        const auto name = rest.starts_with("no-") ? rest.substr(3) : rest;
        return std::ranges::any_of(machine_options, [&](auto start) { return name.starts_with(start); }) ? precompilable
                                                                                                         : unknown;
    }
    if (starts_with_any(word, {"-D", "-U", "-O", "-std=", "-isystem", "-iquote", "-idirafter", "--sysroot="}) ||
        is_one_of(word, {"-ansi", "-pedantic", "-pedantic-errors", "-w", "-pthread", "-pipe", "-nostdinc",
                         "-nostdinc++", "-no-canonical-prefixes"}))
        return precompilable;
    if (starts_with_any(word, {"--param=", "-B", "-stdlib=", "--target=", "--gcc-toolchain=", "--gcc-install-dir="}) ||
        is_one_of(word, {"-pg", "-Qunused-arguments", "-trigraphs"}))
        return line_blind;
    const bool is_debug_level = word.starts_with("-g") && (rest.empty() || to_number(rest));
    if (is_debug_level ||
        starts_with_any(word, {"-ggdb", "-gdwarf", "-gline-tables-only", "-gz", "-gstrict-dwarf", "-gno-"}))
        return divisible;
    return word.starts_with("-specs=") || word == "-grecord-gcc-switches" ? stageable : unknown;
}

}  // namespace

FlagSafety safety_of(const Argument& argument) {
    const auto& option = argument.option;
    if (argument.role == Role::search_directory) return precompilable;
    if (option.empty()) return safety_of_flag(argument.value);
    if (option == "-Xassembler") return safety_of_assemblers(argument.value);
    if (is_one_of(option, {"-D", "-U", "-idirafter", "-isysroot", "--sysroot", "-Xlinker", "-u", "-z"}))
        return precompilable;
    return is_one_of(option, {"-include", "-imacros", "-B", "--param", "-target"}) ? line_blind : unknown;
}

}  // namespace cudac::plan
