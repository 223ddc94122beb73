// Sums up the further weights of a sample: their means, the envelope of the scales, and the error of each PDF set.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/events/event_text.hpp"
#include "physics/pdf/uncertainty.hpp"

namespace hemera {

/// All values are means of weights, and so cross sections in pb or widths in GeV.
struct WeightSummary {
    /// A PDF set of which every member has a weight. These weights follow each other.
    struct WholeSet {
        PdfSetInfo info;
        std::size_t first_weight;
    };
    /// The least and the greatest mean among all scales, which include the events' own.
    struct Envelope {
        double central;
        double low;
        double high;
    };
    struct SetError {
        std::string set;
        std::string error_type;
        PdfUncertainty uncertainty;
    };

    static WeightSummary of(const std::vector<NamedWeight>& names, const std::vector<WholeSet>& sets, double own_mean,
                            const std::vector<double>& means);

    /// The name and the mean of each weight.
    std::vector<std::pair<std::string, double>> means{};
    std::optional<Envelope> scale_envelope{};
    std::vector<SetError> pdf_errors{};
};

}  // namespace hemera
