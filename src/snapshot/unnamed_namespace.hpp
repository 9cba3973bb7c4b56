// cudafe++ names unnamed namespaces after the source's module id. libcu++ has one, for `cuda::std::ignore`, so no two
// sources that use Thrust, CUB or PyTorch have the same host code below it. With a stand-in for that name they do.
//
// Code that used the variable could turn the name into data, as through __PRETTY_FUNCTION__. So the variable gets a
// namesake, which makes every use an error. The name then reaches the assembly only in the variable's own symbol.
#pragma once

#include "support/text.hpp"

namespace cudac::snapshot {

constexpr std::string_view namespace_alias = "_GLOBAL__N__stand_in_for_module_id";

/// Assembly with the stand-in in every symbol that has the real name.
std::string with_namespace_alias(std::string_view assembly, std::string_view real_name);

struct RenamedHostCode {
    std::string text;
    std::string real_name;

    /// Nothing unless the first unnamed namespace is libcu++'s, and holds one constant and nothing else.
    static std::optional<RenamedHostCode> of(std::string_view original);

    /// Nothing if the stand-in is also in some other place than a symbol.
    [[nodiscard]] std::optional<std::string> with_real_name(std::string_view assembly) const;
};

}  // namespace cudac::snapshot
