// Makes cicc compile only some of a source's kernels, by changing the preprocessed text that it reads.
//
// A kernel template has one definition and many instances, so cutting text is not enough. Each definition that has a
// wanted instance becomes this, and the compiler then neither instantiates nor optimises the body for the others:
//
//     { constexpr auto id = hash(__PRETTY_FUNCTION__);
//       if constexpr (id == WANTED || ...) { BODY } else { asm("// MARK DEFINITION id"); } }
//
// Any other definition gets the mark alone. Every kernel keeps its name, parameters and launch bounds, so the host code
// still links. The mark reaches the PTX, where it stands beside the mangled name. So a compile in which nothing is
// wanted lists all the kernels with their ids, and cudac never has to know how __PRETTY_FUNCTION__ spells a name.
//
// Line markers keep each line and column of the user's text where it was. If a body is misread, the text does not
// compile, and the call goes to nvcc.
#pragma once

#include <set>

#include "support/text.hpp"

namespace cudac::modes {

/// Instances whose names the compiler prints alike share one, and are compiled together.
struct KernelId {
    std::uint64_t definition = 0;  ///< Its place among the text's kernel definitions.
    std::uint64_t hash = 0;

    auto operator<=>(const KernelId&) const = default;
    [[nodiscard]] std::string text() const { return fmt::format("{} {}", definition, hash); }
    static KernelId read(std::string_view text);
};

/// In the PTX, the id's text follows this.
constexpr std::string_view kernel_mark = "// cudac: no body for ";

/// Throws NotUnderstood.
std::string with_bodies_of(std::string_view preprocessed, const std::set<KernelId>& wanted);

}  // namespace cudac::modes
