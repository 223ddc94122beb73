#include "physics/derivation/transfer_fit.hpp"

#include <fmt/ranges.h>

#include "io/toml/toml_text.hpp"
#include "physics/derivation/rate_fit.hpp"

namespace hemera::derivation {

namespace {

/// A species gets transfer functions of its own if it has this many entries, and leaves enough for the others.
struct OwnGroup {
    int code;
    double least_entries;
};
constexpr std::array<OwnGroup, 4> own_groups{{{5, 100}, {4, 300}, {electron_code, 100}, {22, 100}}};
constexpr double least_entries_left = 100;
constexpr double least_entries_in_eta_bin = 300;
/// Below this many entries a response cannot have two Gaussians.
constexpr double entries_for_tails = 160;

}  // namespace

TransferFit::TransferFit(const ObjectKind& kind, const Model& model, const Sample<Outcome>& outcomes, bool splits_charm,
                         Reporter& reporter)
    : kind_(kind),
      model_(model),
      outcomes_(outcomes),
      reporter_(reporter),
      splits_charm_(splits_charm),
      is_colourless_(std::ranges::all_of(kind.particles, [&](int pdg) { return model.particle(pdg).colour == 1; })) {
    Sample<Outcome> rest = outcomes.where([](const Outcome& outcome) { return outcome.measured.has_value(); });
    if (rest.size() < least_response_entries) {
        reporter.note(
            fmt::format("Warning: {} partons are matched to a {}, and a transfer function needs {}. It stays "
                        "as the card has it.",
                        rest.count(), kind.name, least_response_entries));
        return;
    }
    for (const OwnGroup& group : own_groups) {
        if (jet_flavour_of(group.code) == JetFlavour::c && !splits_charm) continue;
        const auto is_member = [&](const Outcome& outcome) { return std::abs(outcome.pdg) == group.code; };
        const Sample<Outcome> own = rest.where(is_member);
        Sample<Outcome> others = rest.where(std::not_fn(is_member));
        if (own.size() < group.least_entries || others.size() < least_entries_left) continue;
        add_group(group.code, own);
        rest = std::move(others);
    }
    add_group(0, rest);
}

void TransferFit::add_group(int code, const Sample<Outcome>& sample) {
    const FittedResponse whole = fit_response(sample, is_colourless_);
    if (may_be_exact(whole, sample)) {
        reporter_.note(
            fmt::format("The {} shows no resolution worse than 2%, so it is taken as exact. That saves the weights a "
                        "dimension. To get a Gaussian, give the card any other transfer function.",
                        name_of(code, {})));
        bins_.push_back({code, HUGE_VAL, whole, sample.check(name_of(code, {}), "exact"), true});
        return;
    }
    if (sample.size() < entries_for_tails) {
        reporter_.note(fmt::format("The {} has only {} entries, so it is a plain Gaussian without tails.",
                                   name_of(code, {}), sample.count()));
    }
    if (whole.resolution(quantile(sample.values(&Outcome::pt), 0.5)) < blur_of(sample)) {
        reporter_.note(
            fmt::format("The {} is rough, since the boosts leave the true pT uncertain by {:.1f}%. If you know "
                        "the resolution, give it in the card, and list \"{}.transfer\" in derive.keep.",
                        name_of(code, {}), 100 * blur_of(sample), kind_.name));
    } else if (whole.outliers > 0.02) {
        reporter_.note(fmt::format("The {} is a narrow Gaussian, which leaves out {:.0f}% of outliers.",
                                   name_of(code, {}), 100 * whole.outliers));
    }
    add_bins(code, sample, whole, {}, 0);
}

/// The blur of the true pT adds a least width to each fit, which must not count here.
bool TransferFit::may_be_exact(const FittedResponse& response, const Sample<Outcome>& sample) const {
    constexpr double negligible_resolution = 0.02;
    if (response.gaussians.empty()) return true;
    if (!is_colourless_ ||
        std::ranges::any_of(kind_.transfers, [](const TransferBin& bin) { return bin.response != nullptr; }))
        return false;
    const double pt = quantile(sample.values(&Outcome::pt), 0.5);
    const double bias = response.gaussians[0].slope + response.gaussians[0].offset / pt - 1;
    const double variance = std::pow(response.resolution(pt), 2) - least_share_of_blur * std::pow(blur_of(sample), 2);
    return variance + bias * bias <= negligible_resolution * negligible_resolution;
}

/// Each further split must gain more, since a kernel evaluates every bin.
void TransferFit::add_bins(int code, const Sample<Outcome>& sample, const FittedResponse& whole, EtaRange range,
                           int splits) {
    constexpr int most_splits = 2;
    const Numbers etas = sample.values([](const Outcome& outcome) { return std::abs(outcome.eta); });
    const double edge = std::round(10 * quantile(etas, 0.67)) / 10;
    const auto is_central = [&](const Outcome& outcome) { return std::abs(outcome.eta) < edge; };
    const Sample<Outcome> inner = sample.where(is_central);
    const Sample<Outcome> outer = sample.where(std::not_fn(is_central));
    if (splits < most_splits && std::min(inner.size(), outer.size()) >= least_entries_in_eta_bin) {
        const FittedResponse central = fit_response(inner, is_colourless_);
        const FittedResponse forward = fit_response(outer, is_colourless_);
        // Each likelihood counts its own effective entries, so the two parts are rescaled to those of the whole.
        const double gain = central.maximum.log_likelihood / inner.size() * inner.weight() +
                            forward.maximum.log_likelihood / outer.size() * outer.weight();
        const double total_gain = gain * sample.size() / sample.weight() - whole.maximum.log_likelihood;
        if (!central.gaussians.empty() && !forward.gaussians.empty() &&
            is_worth(total_gain / (1 + 2 * splits), whole.maximum.parameters.size(), sample.size())) {
            add_bins(code, inner, central, {range.low, edge}, splits + 1);
            add_bins(code, outer, forward, {edge, range.high}, splits + 1);
            return;
        }
    }
    bins_.push_back({code, range.high, whole, check_response(whole, sample, name_of(code, range))});
}

std::string TransferFit::name_of(int code, EtaRange range) const {
    std::string name = "transfer of " + kind_.name;
    if (code != 0) name += ", " + model_.particle(code).name;
    if (code == 0 && !bins_.empty() && bins_[0].code != 0) name += ", other";
    if (range.low > 0 && std::isinf(range.high)) return fmt::format("{}, |eta| > {}", name, range.low);
    if (range.low > 0) return fmt::format("{}, {} < |eta| < {}", name, range.low, range.high);
    return std::isinf(range.high) ? name : fmt::format("{}, |eta| < {}", name, range.high);
}

const FittedResponse& TransferFit::response_of(const Outcome& outcome) const {
    const auto applies = [&](const Bin& bin) {
        return (bin.code == 0 || bin.code == std::abs(outcome.pdg)) && std::abs(outcome.eta) < bin.eta_below;
    };
    return std::ranges::find_if(bins_, applies)->response;
}

std::optional<Piece> TransferFit::transfer() const {
    if (bins_.empty()) return std::nullopt;
    Piece piece{"transfer", ""};
    for (const Bin& bin : bins_) {
        piece.text += fmt::format("{}[[objects.{}.transfer]]\n", piece.text.empty() ? "" : "\n", kind_.name);
        std::vector<std::string> names;
        for (const int pdg : {bin.code, -bin.code}) {
            if (std::ranges::binary_search(kind_.particles, pdg)) names.push_back(model_.particle(pdg).name);
        }
        if (bin.code != 0)
            piece.text += fmt::format("particles = {}\n", toml_text(fmt::to_string(fmt::join(names, " "))));
        if (std::isfinite(bin.eta_below)) piece.text += fmt::format("eta_below = {}\n", bin.eta_below);
        piece.text += (bin.is_exact ? FittedResponse() : bin.response).as_keys();
        piece.checks.push_back(bin.check);
    }
    return piece;
}

/// Only a parton whose event would be selected without it tells about the efficiency.
std::optional<Piece> TransferFit::efficiency() const {
    if (bins_.empty()) return std::nullopt;
    Sample<Trial> trials{.tests_itself = outcomes_.tests_itself};
    for (const std::vector<Outcome>* part : {&outcomes_.fitted, &outcomes_.held_out}) {
        for (const Outcome& outcome : *part) {
            const FittedResponse& response = response_of(outcome);
            const double selected = response.within(outcome, outcome.selected);
            if (!outcome.may_be_lost || selected < 0.01) continue;
            trials.add({jet_flavour_of(outcome.pdg), outcome.pt, outcome.eta, outcome.measured.has_value(),
                        outcome.usage, selected, std::min(response.within(outcome, outcome.accepted), 1.0)});
        }
    }
    if (trials.size() < least_rate_entries) {
        reporter_.note(
            fmt::format("The efficiency of {} stays as the card has it. It needs {} partons without whose objects "
                        "their events would be selected, and there are {}.",
                        kind_.name, least_rate_entries, trials.count()));
        return std::nullopt;
    }
    const std::string name = "efficiency of " + kind_.name;
    const auto is_b = [](const Trial& trial) { return trial.flavour == JetFlavour::b; };
    if (std::min(trials.where(is_b).size(), trials.where(std::not_fn(is_b)).size()) >= 3 * least_rate_entries)
        return RatesByFlavour(trials, splits_charm_, name, "True pT").piece("efficiency", kind_.name);
    const Rate rate = fit_rate(trials);
    return Piece{
        "efficiency", fmt::format("efficiency = {}\n", rate.as_value()), {rate.check(trials, name, "True pT")}};
}

}  // namespace hemera::derivation
