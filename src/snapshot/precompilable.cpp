#include "snapshot/precompilable.hpp"

#include <fmt/format.h>

#include "plan/tokens.hpp"
#include "support/text.hpp"

namespace cudac::snapshot {
namespace {

using plan::Token;

/// Their handlers write only to the declaration, its type or its symbol.
constexpr std::string_view safe_attributes =
    " aligned packed mode vector_size may_alias transparent_union no_unique_address warn_if_not_aligned abi_tag "
    "flag_enum always_inline gnu_inline artificial flatten noinline noclone noipa no_icf hot cold const pure leaf "
    "nothrow noreturn returns_twice malloc alloc_size alloc_align assume_aligned assume likely unlikely cleanup "
    "carries_dependency nonnull nonnull_if_nonzero returns_nonnull nonstring access sentinel format_arg fd_arg "
    "fd_arg_read fd_arg_write null_terminated_string_arg warn_unused warn_unused_result nodiscard unused maybe_unused "
    "deprecated unavailable warning error fallthrough no_dangling visibility weak weakref alias section used retain "
    "tls_model common nocommon externally_visible noplt no_reorder no_sanitize no_sanitize_address no_sanitize_thread "
    "no_sanitize_undefined no_instrument_function stack_protect no_stack_protector target simd cdecl stdcall regparm "
    "ms_abi sysv_abi nocf_check indirect_return force_align_arg_pointer ";

/// Of all gcc's keywords that need no flag, these are the ones whose state is not all in the heap.
bool is_unsafe_keyword(std::string_view word) {
    return is_one_of(word, {"concept", "requires", "co_await", "co_yield", "co_return", "_Pragma"}) ||
           starts_with_any(word, {"__transaction_", "__builtin_cpu_"});
}

std::string_view without_underscores(std::string_view name) {
    return name.size() > 4 && name.starts_with("__") && name.ends_with("__") ? name.substr(2, name.size() - 4) : name;
}

class HazardScan {
  public:
    HazardScan(std::string_view text, bool is_head) : text_(text), tokens_(text), is_head_(is_head) {}

    std::optional<Hazard> find() {
        for (advance(); token_.kind != Token::Kind::end;) {
            if (read_one()) continue;
            const auto offset = token_.text.data() == nullptr
                                    ? text_.size()
                                    : static_cast<std::size_t>(token_.text.data() - text_.data());
            return Hazard{offset, std::string(token_.text)};
        }
        if (is_head_ && pragmas_.is_any_in_force()) return Hazard{text_.size(), "a pragma that is still in force"};
        return std::nullopt;
    }

  private:
    void advance() { token_ = tokens_.next(); }

    bool skip(std::string_view spelling) {
        if (!token_.is(spelling)) return false;
        advance();
        return true;
    }

    /// Moves past the next construct. False, at the token to blame, if it is not known to be safe.
    bool read_one() {
        if (skip("__attribute__") || skip("__attribute"))
            return skip("(") && skip("(") && read_attributes(")") && skip(")");
        if (skip("[")) return !skip("[") || (read_attributes("]") && skip("]"));
        switch (token_.kind) {
            case Token::Kind::word:
                if (is_unsafe_keyword(token_.text) ||
                    (is_after_register_ && is_one_of(token_.text, {"asm", "__asm", "__asm__"})))
                    return false;
                is_after_register_ = is_after_register_ || token_.is("register");
                break;
            case Token::Kind::punctuation: is_after_register_ = is_after_register_ && !token_.is(";"); break;
            case Token::Kind::directive:
                if (!read_directive(token_.text)) return false;
                break;
            // Lines within a raw string must not pass for directives where the head's are repeated for the tail.
            case Token::Kind::literal:
                if (contains_any(token_.text, {"\n#pragma GCC diagnostic", "\n#if 0"})) return false;
                break;
            default: return false;
        }
        advance();
        return true;
    }

    bool read_directive(std::string_view line) {
        if (line.starts_with("#pragma")) return pragmas_.read(line);
        // cudafe++ writes these.
        return !is_head_ ||
               starts_with_any(line, {"#define __nv_", "#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__"}) ||
               is_one_of(line, {"#include \"crt/host_runtime.h\"",
                                "#define __NV_LAMBDA_WRAPPER_HELPER(X, Y) decltype(X), Y"});
    }

    /// Up to and with the first of the two brackets that end the list.
    bool read_attributes(std::string_view closing) {
        while (!skip(closing)) {
            if (!skip(",") && !read_attribute()) return false;
        }
        return true;
    }

    bool read_attribute() {
        auto named = token_;
        bool is_other_compilers = false;
        advance();
        if (skip("::")) {
            is_other_compilers = is_one_of(named.text, {"clang", "_Clang", "msvc", "gsl"});
            if (!is_other_compilers && without_underscores(named.text) != "gnu") return blame(named);
            named = token_;
            advance();
        }
        const auto name = without_underscores(named.text);
        const bool has_arguments = skip("(");
        const bool is_safe =
            is_other_compilers || contains(safe_attributes, fmt::format(" {} ", name)) ||
            (is_one_of(name, {"constructor", "destructor"}) && !has_arguments) ||
            (name == "format" && is_one_of(without_underscores(token_.text),
                                           {"printf", "scanf", "strftime", "strfmon", "gnu_printf", "gnu_scanf"}));
        if (!is_safe || named.kind != Token::Kind::word) return blame(named);
        for (int depth = has_arguments ? 1 : 0; depth > 0;) {
            depth += token_.is("(") ? 1 : token_.is(")") ? -1 : 0;
            if (!read_one()) return false;
        }
        return true;
    }

    bool blame(const Token& token) {
        token_ = token;
        return false;
    }

    std::string_view text_;
    plan::Tokens tokens_;
    bool is_head_;
    Token token_;
    Pragmas pragmas_;
    bool is_after_register_ = false;
};

}  // namespace

bool Pragmas::read(std::string_view line) {
    const auto parts = split(line.substr(std::string_view("#pragma").size()), " \t(),");
    const auto words = join(parts, " ") + ' ';
    if (words == "GCC push_options ") return ++saved_options_ > 0;
    if (words == "GCC pop_options ") return --saved_options_ >= 0;
    // As in <immintrin.h>. Only the preprocessor can tell afterwards.
    if (words.starts_with("GCC target ")) return saved_options_ > 0;
    if (words.starts_with("GCC visibility push ")) return ++visibilities_ > 0;
    if (words == "GCC visibility pop ") return --visibilities_ >= 0;
    if (words.starts_with("pack push ") && (parts.size() == 2 || (parts.size() == 3 && to_number(parts[2]))))
        return ++packings_ > 0;
    if (words == "pack pop ") return --packings_ >= 0;
    if (words.starts_with("pack ")) return packings_ > 0 && parts.size() == 2 && to_number(parts[1]);
    // A lost pragma that ignores a warning shows as that warning. One that asks for a warning would not show.
    if (starts_with_any(words, {"GCC diagnostic push ", "GCC diagnostic pop ", "GCC diagnostic ignored "})) return true;
    // These concern only the statement after them.
    if (starts_with_any(words, {"GCC unroll ", "GCC ivdep ", "omp parallel ", "omp for ", "omp simd ", "omp atomic ",
                                "omp critical ", "omp barrier "}))
        return true;
    // gcc knows none of these.
    return starts_with_any(words,
                           {"unroll ", "nounroll ", "nv_", "diag_", "hd_warning_disable ", "clang ", "warning "});
}

std::optional<Hazard> find_hazard_in_head(std::string_view text) { return HazardScan(text, true).find(); }

std::optional<Hazard> find_hazard_in_tail(std::string_view text) { return HazardScan(text, false).find(); }

}  // namespace cudac::snapshot
