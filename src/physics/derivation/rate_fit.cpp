#include "physics/derivation/rate_fit.hpp"

#include <fmt/format.h>

namespace hemera::derivation {

double Rate::at(double pt, double eta) const {
    const double s = 1 - typical_pt / (std::min(pt, most_pt) + typical_pt);
    return logistic(coefficients[0] + s * (coefficients[1] + s * coefficients[2]) +
                    coefficients[3] * std::min(eta * eta, 25.0));
}

std::string Rate::as_value() const {
    const std::string s = fmt::format("(1 - {0:g}/(min(pt, {1:g}) + {0:g}))", typical_pt, most_pt);
    const std::array<std::string, 4> factors{"", s, s + "^2", "min(eta^2, 25)"};
    std::string exponent;
    for (std::size_t i = 1; i < factors.size(); ++i) {
        if (coefficients[i] != 0) exponent += signed_term(-coefficients[i], factors[i]);
    }
    if (exponent.empty()) return fmt::format("{:.4g}", std::min(at(0, 0), 0.9999));
    return fmt::format("\"1/(1 + exp({:.4g}{}))\"", -coefficients[0], exponent);
}

Check Rate::check(const Sample<Trial>& trials, const std::string& name, const std::string& x_label) const {
    Check check = trials.check(name, std::ranges::count(coefficients, 0.0) < 3 ? "logistic" : "constant");
    Numbers edges;
    for (const double share : {0.0, 0.1, 0.25, 0.45, 0.65, 0.8, 0.92, 0.99})
        edges.push_back(quantile(trials.values(&Trial::pt), share));
    Comparison comparison(x_label + " (GeV)", edges);
    for (const Trial& trial : trials.tested()) {
        comparison.expect_trial(trial.pt, trial.chance(at(trial.pt, trial.eta)), trial.usage.weight);
        if (trial.is_success) comparison.observe(trial.pt, trial.usage.weight);
    }
    check.add(comparison);
    return check;
}

Rate fit_rate(const Sample<Trial>& trials) {
    const double typical_pt = rounded(quantile(trials.values(&Trial::pt), 0.5), 2);
    const double most_pt = rounded(quantile(trials.values(&Trial::pt), 0.97), 2);
    // The parameters multiply powers of s - 1/2, so that their priors do not favour any rate.
    const auto rate_of = [&](const std::vector<std::size_t>& terms, const Numbers& parameters) {
        std::array<double, 4> centred{};
        for (std::size_t i = 0; i < terms.size(); ++i) centred[terms[i]] = parameters[i];
        const auto [level, slope, curvature, of_eta] = centred;
        return Rate{typical_pt, most_pt, {level - slope / 2 + curvature / 4, slope - curvature, curvature, of_eta}};
    };
    const auto fit = [&](const std::vector<std::size_t>& terms) {
        constexpr std::array<Prior, 4> all_priors{{{0, 4}, {0, 8}, {0, 15}, {0, 1}}};
        std::vector<Prior> priors(terms.size());
        std::ranges::transform(terms, priors.begin(), [&](std::size_t term) { return all_priors[term]; });
        const auto log_terms = [&](const Numbers& parameters, Numbers& logs) {
            const Rate rate = rate_of(terms, parameters);
            std::ranges::transform(trials.fitted, logs.begin(), [&](const Trial& trial) {
                const double chance = trial.chance(rate.at(trial.pt, trial.eta));
                return std::log(1e-9 + (trial.is_success ? chance : 1 - chance));
            });
        };
        return maximise(log_terms, trials.weights, priors);
    };
    std::vector<std::size_t> terms{0};
    Maximum best = fit(terms);
    for (const std::vector<std::size_t>& richer :
         {std::vector<std::size_t>{0, 1}, {0, 3}, {0, 1, 2}, {0, 1, 3}, {0, 1, 2, 3}}) {
        const Maximum other = fit(richer);
        if (!is_better(other, best, trials.size())) continue;
        best = other;
        terms = richer;
    }
    return rate_of(terms, best.parameters);
}

RatesByFlavour::RatesByFlavour(const Sample<Trial>& trials, bool may_split_charm, const std::string& name,
                               const std::string& x_label) {
    const auto of = [&](JetFlavour flavour) {
        return trials.where([&](const Trial& trial) { return trial.flavour == flavour; });
    };
    const bool splits_charm =
        may_split_charm && std::min(of(JetFlavour::c).size(), of(JetFlavour::other).size()) >= 10 * least_rate_entries;
    for (const JetFlavour flavour : jet_flavours) {
        if (flavour == JetFlavour::c && !splits_charm) continue;
        const Sample<Trial> own = flavour == JetFlavour::other && !splits_charm
                                      ? trials.where([](const Trial& trial) { return trial.flavour != JetFlavour::b; })
                                      : of(flavour);
        const Rate& rate = rates_[flavour] = fit_rate(own);
        checks_.push_back(rate.check(own, fmt::format("{}, {}", name, key_of(flavour)), x_label));
    }
}

double RatesByFlavour::at(JetFlavour flavour, double pt, double eta) const {
    return rates_.at(rates_.contains(flavour) ? flavour : JetFlavour::other).at(pt, eta);
}

Piece RatesByFlavour::piece(const std::string& key, const std::string& object) const {
    Piece piece{key, fmt::format("[objects.{}.{}]\n", object, key), checks_};
    for (const auto& [flavour, rate] : rates_) piece.text += fmt::format("{} = {}\n", key_of(flavour), rate.as_value());
    return piece;
}

std::string_view key_of(JetFlavour flavour) {
    return std::array{"b", "c", "other"}[static_cast<std::size_t>(flavour)];
}

}  // namespace hemera::derivation
