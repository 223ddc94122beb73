#include "jobs/generate/weight_summary.hpp"

#include <algorithm>
#include <span>

namespace hemera {

WeightSummary WeightSummary::of(const std::vector<NamedWeight>& names, const std::vector<WholeSet>& sets,
                                double own_mean, const std::vector<double>& means) {
    WeightSummary summary;
    for (std::size_t i = 0; i < names.size(); ++i) {
        summary.means.emplace_back(names[i].id, means[i]);
        if (names[i].kind != NamedWeight::Kind::scales) continue;
        const Envelope before = summary.scale_envelope.value_or(Envelope{own_mean, own_mean, own_mean});
        summary.scale_envelope = {own_mean, std::min(before.low, means[i]), std::max(before.high, means[i])};
    }
    for (const auto& [info, first] : sets) {
        if (const auto uncertainty = pdf_uncertainty(info, std::span(means).subspan(first, info.members)))
            summary.pdf_errors.push_back({names[first].set, info.error_type, *uncertainty});
    }
    return summary;
}

}  // namespace hemera
