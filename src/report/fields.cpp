#include "report/fields.hpp"

#include <nlohmann/json.hpp>

#include "report/json.hpp"
#include "support/text.hpp"

namespace cudac::report {

std::string fields_as_json(const std::vector<Field>& fields, bool is_list) {
    Json root = is_list ? Json::array() : Json::object();
    for (const auto& field : fields) {
        Json* place = &root;
        for (const auto& step : field.path) {
            const auto index = to_number(step);
            place = index ? &(*place)[*index] : &(*place)[step];
        }
        std::visit([&](const auto& value) { *place = value; }, field.value);
    }
    return to_text(root);
}

}  // namespace cudac::report
