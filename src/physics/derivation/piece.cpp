#include "physics/derivation/piece.hpp"

#include <fmt/format.h>

#include "core/support/text.hpp"

namespace hemera::derivation {

Comparison::Comparison(std::string x_label, Numbers edges)
    : x_label_(std::move(x_label)),
      edges_(std::move(edges)),
      observed_(edges_.size() - 1),
      expected_(observed_),
      variance_(observed_),
      trials_(observed_),
      counts_(observed_) {}

Comparison Comparison::across(std::string x_label, const Numbers& values, std::size_t bins) {
    const double low = quantile(values, 0.005);
    const double high = std::max(quantile(values, 0.99), low + 1e-6);
    Numbers edges;
    for (std::size_t i = 0; i <= bins; ++i)
        edges.push_back(std::lerp(low, high, static_cast<double>(i) / static_cast<double>(bins)));
    return {std::move(x_label), edges};
}

std::size_t Comparison::bin_of(double x) const {
    return static_cast<std::size_t>(std::lower_bound(edges_.begin() + 1, edges_.end() - 1, x) - edges_.begin() - 1);
}

void Comparison::expect(const std::function<double(double)>& share_above, double weight) {
    double rest = 1;
    for (std::size_t bin = 0; bin < expected_.size(); ++bin) {
        const double above = bin + 1 < expected_.size() ? share_above(edges_[bin + 1]) : 0;
        const double share = std::clamp(rest - above, 0.0, 1.0);
        expected_[bin] += weight * share;
        variance_[bin] += weight * weight * share * (1 - share);
        counts_[bin] += share * (1 - share);
        rest = above;
    }
}

void Comparison::expect_count(double x, double mean, double weight) {
    const std::size_t bin = bin_of(x);
    expected_[bin] += weight * mean;
    variance_[bin] += weight * weight * mean;
    counts_[bin] += mean;
}

void Comparison::expect_trial(double x, double chance, double weight) {
    expect_count(x, chance * (1 - chance), weight);
    expected_[bin_of(x)] += weight * chance * chance;
    trials_[bin_of(x)] += weight;
}

void Comparison::add_chi2(double& chi2, std::size_t& terms) const {
    constexpr double least_count = 5;
    struct Group {
        double excess = 0;
        double variance = 0;
        double count = 0;
    };
    double later_count = 0;
    for (const double count : counts_) later_count += count;
    std::vector<Group> groups(1);
    for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
        if (groups.back().count >= least_count && later_count >= least_count) groups.emplace_back();
        groups.back().excess += observed_[bin] - expected_[bin];
        groups.back().variance += variance_[bin];
        groups.back().count += counts_[bin];
        later_count -= counts_[bin];
    }
    for (const Group& group : groups) {
        if (!(group.variance > 0)) continue;
        chi2 += group.excess * group.excess / group.variance;
        ++terms;
    }
}

Figure::Panel Comparison::panel(const std::string& title) const {
    const bool shows_shares = std::ranges::any_of(trials_, [](double trials) { return trials != 0; });
    Figure::Panel panel{title, x_label_, shows_shares ? "Share" : "Entries", {{"Fit"}}, {"Simulation"}};
    for (std::size_t bin = 0; bin < observed_.size(); ++bin) {
        const double unit = shows_shares ? trials_[bin] : 1;
        if (!(unit > 0)) continue;
        const double error = std::sqrt(variance_[bin]);
        panel.data.x.push_back((edges_[bin] + edges_[bin + 1]) / 2);
        panel.data.y.push_back(observed_[bin] / unit);
        panel.curves[0].y.push_back(expected_[bin] / unit);
        panel.errors.push_back(error / unit);
        panel.pulls.push_back(counts_[bin] > 0.5 ? (observed_[bin] - expected_[bin]) / error : NAN);
    }
    panel.curves[0].x = panel.data.x;
    return panel;
}

void Check::add(const Comparison& comparison, const std::string& detail) {
    if (tested == 0) return;
    comparison.add_chi2(chi2, dof);
    panels.push_back(comparison.panel(detail.empty() ? name : name + ", " + detail));
}

std::string signed_term(double coefficient, std::string_view factor) {
    return fmt::format(" {} {:.4g}{}{}", coefficient < 0 ? '-' : '+', std::abs(coefficient), factor.empty() ? "" : "*",
                       factor);
}

double rounded(double value, int digits) {
    return to_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

}  // namespace hemera::derivation
