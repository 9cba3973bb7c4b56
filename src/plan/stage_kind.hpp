// The table of stage kinds: all that is true of a kind, whatever its arguments.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cudac::plan {

/// A first guess at a stage's cost, from the megabytes of its inputs. It is generous about memory.
struct CostRate {
    std::uint64_t ms = 1;
    std::uint64_t ms_per_mb = 0;
    std::uint64_t memory_mb = 10;
    std::uint64_t memory_mb_per_mb = 2;
};

struct StageKind {
    std::string_view name;       ///< As the report gives it.
    std::string_view tool = {};  ///< The toolkit's program, for the kinds that have one to themselves.
    CostRate cost = {};
    bool is_cached = true;            ///< It has a cache entry of its own.
    bool can_travel = false;          ///< It needs none of the project's files, so another machine can run it.
    bool preprocesses = false;        ///< Its output may hold the date, and the real paths of headers.
    bool records_file_dates = false;  ///< It writes the dates of sources into line tables.
    bool joins_units = false;         ///< It belongs to no one source.
    bool is_auxiliary = false;        ///< It only serves other stages, and is too slight to count as compiling.
};

/// The flag of a `resources` stage whose cubin comes from a device link.
constexpr std::string_view linked_cubin = "--linked";

namespace kinds {

// The preprocessor runs only when its unit's entry would not do, and then an entry of its own hardly ever would.
inline constexpr StageKind preprocess{
    .name = "preprocess", .cost = {100, 0, 60, 0}, .is_cached = false, .preprocesses = true};
inline constexpr StageKind cudafe{
    .name = "cudafe", .tool = "cudafe++", .cost = {400, 100, 100, 80}, .can_travel = true};
inline constexpr StageKind cicc{.name = "cicc", .tool = "cicc", .cost = {1000, 300, 250, 150}, .can_travel = true};
inline constexpr StageKind ptxas{
    .name = "ptxas", .tool = "ptxas", .cost = {250, 1000, 100, 200}, .can_travel = true, .records_file_dates = true};
inline constexpr StageKind tileiras{.name = "tileiras",
                                    .tool = "tileiras",
                                    .cost = {250, 1000, 100, 200},
                                    .can_travel = true,
                                    .records_file_dates = true};
inline constexpr StageKind fatbinary{.name = "fatbinary", .tool = "fatbinary"};
inline constexpr StageKind host_compile{.name = "host_compile", .cost = {400, 200, 150, 120}, .preprocesses = true};
// All the work of `cudac g++`. Its unit's entry serves for it.
inline constexpr StageKind plain_compile{
    .name = "host_compile", .cost = {2000, 0, 300, 0}, .is_cached = false, .preprocesses = true};
inline constexpr StageKind device_link{
    .name = "device_link", .tool = "nvlink", .cost = {100, 10, 200, 5}, .joins_units = true};
inline constexpr StageKind archive{.name = "archive", .joins_units = true};
inline constexpr StageKind link{.name = "link", .cost = {100, 10, 200, 5}, .joins_units = true};

// Work that cudac does itself.
inline constexpr StageKind dependencies{.name = "dependencies", .is_cached = false, .is_auxiliary = true};
inline constexpr StageKind depfile{.name = "depfile", .is_cached = false, .is_auxiliary = true};
inline constexpr StageKind resources{.name = "resources", .is_auxiliary = true};

inline constexpr std::array of_toolkit{&cudafe, &cicc, &ptxas, &tileiras, &fatbinary, &device_link};

}  // namespace kinds
}  // namespace cudac::plan
