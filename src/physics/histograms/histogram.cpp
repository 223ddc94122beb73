#include "physics/histograms/histogram.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/support/error.hpp"

namespace hemera {

std::optional<HistogramSet::Band> HistogramSet::scale_band(const Histogram& histogram) const {
    std::optional<Band> band;
    for (std::size_t weight = 0; weight < weights.size(); ++weight) {
        if (weights[weight].kind != NamedWeight::Kind::scales) continue;
        if (!band) band = {histogram.by_weight[0].values, histogram.by_weight[0].values};
        for (std::size_t slot = 0; const double value : histogram.by_weight[1 + weight].values) {
            band->low[slot] = std::min(band->low[slot], value);
            band->high[slot] = std::max(band->high[slot], value);
            ++slot;
        }
    }
    return band;
}

void HistogramSet::warn_of_losses(Reporter& reporter) const {
    for (const auto& [definition, by_weight] : histograms) {
        const std::vector<double>& values = by_weight[0].values;
        if (const double lost = values[definition.undefined_slot()]; lost != 0)
            reporter.note(
                fmt::format("Warning: the histogram '{}' leaves out {:.3g} {}, where its formula is not a number.",
                            definition.name, lost, unit));
        bool is_empty = true;
        for (std::size_t cell = 0; cell < definition.cells(); ++cell)
            is_empty = is_empty && (definition.is_flow(cell) || values[cell] == 0);
        if (is_empty)
            reporter.note(
                fmt::format("Warning: the histogram '{}' is empty. Check its objects, its range and its selection.",
                            definition.name));
    }
}

HistogramSums::HistogramSums(const HistogramDefinitions& definitions, std::size_t further_weights)
    : definitions_(definitions), weights_(1 + further_weights) {
    constexpr std::size_t most_bins = 2'000'000;
    for (const HistogramDefinition& definition : definitions)
        starts_.push_back(starts_.back() + 2 * definition.slots());
    if (size() / 2 > most_bins)
        throw InputError(
            "{}: the histograms have {} bins for each of {} weight(s), and the limit is {} in all. Ask for fewer.",
            definitions[0].axes[0].formula.place, starts_.back() / 2, weights_, most_bins);
}

std::vector<Histogram> HistogramSums::histograms(std::span<const double> sums, double factor) const {
    std::vector<Histogram> all;
    for (std::size_t i = 0; i < definitions_.size(); ++i) {
        Histogram& histogram = all.emplace_back(Histogram{definitions_[i], std::vector<Histogram::Contents>(weights_)});
        for (std::size_t weight = 0; auto& [values, variances] : histogram.by_weight) {
            for (std::size_t slot = 0; slot < definitions_[i].slots(); ++slot) {
                values.push_back(sums[value(i, slot) + weight] * factor);
                variances.push_back(sums[variance(i, slot) + weight] * factor * factor);
            }
            ++weight;
        }
    }
    return all;
}

}  // namespace hemera
