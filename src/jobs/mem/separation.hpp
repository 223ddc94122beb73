// The `roc` job: measures how well discriminants tell signal from background. A greater value is more like signal.
#pragma once

#include <filesystem>

#include "core/support/reporter.hpp"
#include "io/plots/figure.hpp"
#include "jit/ir/formula.hpp"

namespace hemera {

struct SeparationRequest {
    std::vector<std::filesystem::path> signal;
    std::vector<std::filesystem::path> background;
    /// Each discriminant has a name, and is a field of the tables or a formula of fields.
    std::vector<std::pair<std::string, UserFormula>> discriminants;
    std::vector<UserFormula> selection;
    std::optional<UserFormula> weight;
};

/// The events of one file, or of the parts of one sample, that pass the selection, and have a value of every
/// discriminant.
struct RankedSample {
    std::filesystem::path file;
    bool is_signal;
    std::vector<double> weights{};
    /// The values are indexed by discriminant, and then by event.
    std::vector<std::vector<double>> values{};
    /// The number of entries that were left out because they lack a value.
    std::size_t without_value = 0;
    /// Whether the weights add up to a cross section, which is so for files that count their trials.
    bool is_in_picobarn = false;

    double total() const;
};

std::vector<RankedSample> read_ranked_samples(const SeparationRequest& request, Reporter& reporter);

/// The receiver operating characteristic of one discriminant: the signal's efficiency against the background's.
struct RocCurve {
    RocCurve(const std::vector<RankedSample>& samples, std::size_t discriminant);

    /// The area under the curve, which is the probability that a signal event ranks above a background event. Ties
    /// count half.
    double area = 0;
    /// The standard error of the area, for independent events (DeLong, DeLong and Clarke-Pearson, Biometrics 44 (1988)
    /// 837).
    double error = 0;
    /// The two efficiencies at each value of the cut, from the tightest to the loosest.
    std::vector<double> background{0};
    std::vector<double> signal{0};
};

/// Plots the ROC curves, and each discriminant's distribution in each sample.
Figure separation_figure(const SeparationRequest& request, const std::vector<RankedSample>& samples,
                         const std::vector<RocCurve>& curves, std::size_t bins);

/// Writes the histogram of the first discriminant in the signal or in the background, as a table that a fit's
/// `histogram` density can read.
void write_template(const std::filesystem::path& path, const std::vector<RankedSample>& samples, bool of_signal,
                    std::size_t bins);

}  // namespace hemera
