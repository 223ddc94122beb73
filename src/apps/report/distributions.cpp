#include "apps/report/distributions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <set>

#include <fmt/format.h>

#include "apps/report/overlay.hpp"

namespace hemera::report {

namespace {

/// This many events at the start of each file decide the observables and their bins.
constexpr std::size_t first_events = 5000;
constexpr std::size_t most_observables = 48;

using Binnings = std::map<Observable, Series>;

/// An observable is shown if it varies, and a tenth of some sample's events have it.
Binnings binnings_for(std::span<const EventSample> samples, Reporter& reporter) {
    std::map<Observable, Series> seen;
    std::set<Observable> common;
    std::size_t fewest = first_events;
    for (const EventSample& sample : samples) {
        std::size_t events = 0;
        std::map<Observable, std::size_t> counts;
        const auto note = [&](const Series&, const std::map<Observable, double>& values) {
            ++events;
            for (const auto& [observable, value] : values) {
                seen[observable].push_back(value);
                ++counts[observable];
            }
        };
        sample.read(first_events, note, reporter);
        fewest = std::min(fewest, events);
        for (const auto& [observable, count] : counts) {
            if (10 * count >= events) common.insert(observable);
        }
    }
    const std::size_t bins = fewest < 3000 ? 16 : 30;
    Binnings binnings;
    for (const Observable& observable : common) {
        Series edges = edges_for(seen[observable], bins, 0.004);
        if (edges.empty() || binnings.size() == most_observables) continue;
        if (observable.quantity == Observable::Quantity::phi_gap) {
            edges.resize(bins + 1);
            for (std::size_t i = 0; i <= bins; ++i)
                edges[i] = std::numbers::pi * static_cast<double>(i) / static_cast<double>(bins);
        }
        binnings[observable] = std::move(edges);
    }
    return binnings;
}

/// The sums of one sample's weights. In each list of sums the events' own weight comes first, and then the scale
/// weights.
class SampleSums {
  public:
    SampleSums(const EventSample& sample, const Binnings& binnings, Reporter& reporter)
        : totals(1 + sample.scale_weights()) {
        for (const auto& [observable, edges] : binnings) bins_[observable].assign(edges.size() - 1, {totals, 0});
        const auto add = [&](const Series& weights, const std::map<Observable, double>& values) {
            ++events;
            std::ranges::transform(totals, weights, totals.begin(), std::plus());
            for (const auto& [observable, value] : values) {
                const auto edges = binnings.find(observable);
                const auto place = edges == binnings.end() ? std::nullopt : bin_in(edges->second, value);
                if (!place) continue;
                Bin& bin = bins_[observable][*place];
                std::ranges::transform(bin.sums, weights, bin.sums.begin(), std::plus());
                bin.squares += weights[0] * weights[0];
            }
        };
        sample.read(std::numeric_limits<std::size_t>::max(), add, reporter);
    }

    Overlay::Sample histogram(const Observable& observable, const EventSample& sample, std::size_t place) const {
        const double factor = sample.total / totals[0];
        Overlay::Sample result{sample.name, place, {}, {}};
        for (const auto& [sums, squares] : bins_.at(observable)) {
            result.values.push_back(factor * sums[0]);
            result.errors.push_back(std::abs(factor) * std::sqrt(squares));
            if (sums.size() == 1) continue;
            result.low.push_back(factor * std::ranges::min(sums));
            result.high.push_back(factor * std::ranges::max(sums));
        }
        return result;
    }

    std::string scale_envelope() const {
        if (totals.size() == 1 || totals[0] == 0) return "none";
        const auto [least, greatest] = std::ranges::minmax(totals);
        return fmt::format("{:+.1f}% and {:+.1f}%", 100 * (greatest / totals[0] - 1), 100 * (least / totals[0] - 1));
    }

    std::size_t events = 0;
    Series totals;

  private:
    struct Bin {
        Series sums;
        double squares;
    };

    std::map<Observable, std::vector<Bin>> bins_;
};

void add_totals(Page& page, std::span<const EventSample> samples, const std::vector<SampleSums>& sums) {
    std::vector<Page::Row> rows{{"Sample", "Events", samples[0].unit, "Ratio", "Scale envelope"}};
    for (std::size_t i = 0; i < samples.size(); ++i)
        rows.push_back({samples[i].name, fmt::to_string(sums[i].events), with_error(samples[i].total, samples[i].error),
                        fmt::format("{:.4g}", samples[i].total / samples[0].total), sums[i].scale_envelope()});
    page.table(rows);
}

std::string explanation_of(std::span<const EventSample> samples, const SampleSums& first) {
    std::string text = "Each light quark, b quark and gluon counts as a jet. Bars are statistical errors. ";
    if (std::ranges::none_of(samples, &EventSample::scale_weights)) {
        text += "The events have no scale weights, so there are no bands. Set weights.scales to get them.";
    } else if (samples.size() == 1) {
        text += fmt::format("A band is the envelope of {} other choices of the scales, which change the total by {}.",
                            samples[0].scale_weights(), first.scale_envelope());
    } else {
        text += "A band is the envelope of the other choices of the scales.";
    }
    if (samples.size() > 1) text += " Each ratio is to the first sample, and has only the error of its numerator.";
    return text;
}

}  // namespace

void add_distributions(Page& page, std::span<const EventSample> samples, Reporter& reporter) {
    const Binnings binnings = binnings_for(samples, reporter);
    std::vector<SampleSums> sums;
    sums.reserve(samples.size());
    for (const EventSample& sample : samples) sums.emplace_back(sample, binnings, reporter);
    if (samples.size() > 1) add_totals(page, samples, sums);
    std::vector<std::size_t> drawn;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        if (sums[i].totals[0] != 0) {
            drawn.push_back(i);
        } else {
            page.warning(samples[i].name +
                         (sums[i].events == 0 ? " holds no events." : " has a total weight of zero."));
        }
    }
    if (drawn.empty()) return;
    const std::string& unit = samples[0].unit;
    page.heading("Distributions", explanation_of(samples, sums[0]));
    if (unit == "share") page.warning("No cross section is stated in <init>, so the plots show shares of the events.");

    Reporter silent;
    const Model model({}, silent);
    std::vector<Json> charts;
    for (const auto& [observable, edges] : binnings) {
        Overlay overlay{observable.title(model), observable.axis_label(),
                        unit + (observable.is_in_gev() ? " / GeV" : ""), edges};
        for (const std::size_t i : drawn) overlay.samples.push_back(sums[i].histogram(observable, samples[i], i));
        charts.push_back(overlay_chart(overlay));
    }
    page.plotly_charts(charts);
}

}  // namespace hemera::report
