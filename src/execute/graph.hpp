// Who reads whose files.
#pragma once

#include "plan/plan.hpp"

namespace cudac::execute {

struct Graph {
    explicit Graph(const plan::Plan& plan);

    std::vector<std::vector<std::size_t>> writers;      ///< By stage: the stages that write its inputs.
    std::vector<std::vector<std::size_t>> readers;      ///< By stage: the stages that read its outputs.
    std::vector<std::vector<std::size_t>> unit_stages;  ///< By unit.
    std::vector<Words> unit_products;                   ///< By unit: the files that leave it.
};

}  // namespace cudac::execute
