#include "physics/detector/response.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/support/weighted_choice.hpp"

namespace hemera {

namespace {

using jit::ParsedFormula;

/// One Gaussian of a card, from the keys `mean` and `sigma`, or `mean2` and `sigma2`.
struct GaussianFormulas {
    std::optional<ParsedFormula> mean;
    std::optional<ParsedFormula> sigma;

    void add_keys(Entry::Handlers& handlers, const std::string& suffix) {
        handlers["mean" + suffix] = [this](const Entry& e) { mean.emplace(e.formula()); };
        handlers["sigma" + suffix] = [this](const Entry& e) { sigma.emplace(e.formula()); };
    }

    Response::Moments at(const TruthValues& truth) const {
        const Response::Moments moments{mean ? of_truth(*mean, truth) : truth.value, of_truth(*sigma, truth)};
        if (moments.sigma.is_constant() && !(moments.sigma.constant() > 0)) {
            throw InputError("{}: the width '{}' is {} at E = {:.4g} and pt = {:.4g}. Make it positive everywhere.",
                             sigma->source().place, excerpt(sigma->source().text), moments.sigma.constant(),
                             truth.energy.constant(), truth.pt.constant());
        }
        return moments;
    }

    Real density(Real measured, const TruthValues& truth) const {
        const auto [centre, width] = at(truth);
        const Real inverse = 1 / width;
        return exp(-0.5 * square((measured - centre) * inverse)) * inverse * (1 / std::sqrt(2 * std::numbers::pi));
    }
};

/// The shapes "gaussian" and "double_gaussian". The first Gaussian has the share `fraction`, if there are two.
class Gaussians : public Response {
  public:
    Real density(Real measured, const TruthValues& truth) const override {
        const Real core = first.density(measured, truth);
        return fraction ? share(truth) * core + (1 - share(truth)) * second.density(measured, truth) : core;
    }

    Draw draw(const TruthValues& truth, const RandomSource& random) const override {
        const Real uniform = random();
        const Real normal = normal_numbers(uniform, random())[0];
        const auto from = [&](const GaussianFormulas& gaussian) {
            return gaussian.at(truth).mean + gaussian.at(truth).sigma * normal;
        };
        const Real core = from(first);
        if (!fraction) return {core};
        const Real tail = from(second);
        return {select(random() < share(truth), core, tail)};
    }

    Moments moments(const TruthValues& truth) const override {
        const Moments a = first.at(truth);
        if (!fraction) return a;
        const Moments b = second.at(truth);
        const Real f = share(truth);
        const Real sigma = sqrt(f * square(a.sigma) + (1 - f) * (square(b.sigma) + f * square(a.mean - b.mean)));
        // A low and very wide tail must not draw the sampling away from the core. Each Gaussian then counts by its
        // height.
        constexpr double widest_over_core = 1.7;
        const Real core_width = 1 / (f / a.sigma + (1 - f) / b.sigma);
        const Mask has_wide_tail = sigma > widest_over_core * core_width;
        const Real weight = select(has_wide_tail, f / a.sigma * core_width, f);
        return {weight * a.mean + (1 - weight) * b.mean, select(has_wide_tail, core_width, sigma)};
    }

    GaussianFormulas first;
    GaussianFormulas second;
    std::optional<ParsedFormula> fraction;

  private:
    Real share(const TruthValues& truth) const {
        const Real value = of_truth(*fraction, truth);
        if (value.is_constant() && !(value.constant() >= 0 && value.constant() <= 1))
            throw InputError("{}: the fraction is {}. Keep it from 0 to 1.", fraction->source().place,
                             value.constant());
        return value;
    }
};

/// The shape "formula": any density that the card writes down, with a rough mean and width.
class FormulaResponse : public Response {
  public:
    Real density(Real measured, const TruthValues& truth) const override { return of_truth(*formula, truth, measured); }
    Moments moments(const TruthValues& truth) const override { return rough.at(truth); }

    /// A kernel gets a weighted draw. A single event must be unweighted, so it picks one of many stratified draws in
    /// proportion to their weights.
    Draw draw(const TruthValues& truth, const RandomSource& random) const override {
        const Real uniform = random();
        if (!uniform.is_constant()) return weighted_draw(truth, uniform);
        const std::vector<double> weights = stratified_weights(truth, uniform.constant());
        const auto stratum = static_cast<double>(draw_index(weights, random().constant()));
        return {weighted_draw(truth, (stratum + uniform) / strata).measured};
    }

    void require_unit_area(const TruthValues& trial) const {
        constexpr double tolerance = 0.02;
        const std::vector<double> weights = stratified_weights(trial, 0.5);
        const double area = std::accumulate(weights.begin(), weights.end(), 0.0) / strata;
        if (std::abs(area - 1) < tolerance) return;
        throw InputError(
            "{}: at 100 GeV the density integrates to {:.3g} over the measured value. Normalise it to 1, "
            "and check that sigma is near its width.",
            formula->source().place, area);
    }

    std::optional<ParsedFormula> formula;
    GaussianFormulas rough;

  private:
    static constexpr std::size_t strata = 128;

    /// Importance sampling from a Cauchy distribution, whose tails cover those of any usual shape.
    Draw weighted_draw(const TruthValues& truth, Real uniform) const {
        const auto [mean, sigma] = moments(truth);
        const Real offset = tan(std::numbers::pi * (uniform - 0.5));
        const Real measured = mean + sigma * offset;
        const Real weight = density(measured, truth) * std::numbers::pi * sigma * (1 + square(offset));
        return {measured, select(weight > 0, weight, 0)};
    }

    std::vector<double> stratified_weights(const TruthValues& truth, double shift) const {
        std::vector<double> weights(strata);
        for (std::size_t i = 0; i < strata; ++i)
            weights[i] = weighted_draw(truth, (static_cast<double>(i) + shift) / strata).weight.constant();
        return weights;
    }
};

}  // namespace

std::array<Real, 2> normal_numbers(Real first_uniform, Real second_uniform) {
    const Real radius = sqrt(-2 * log(first_uniform));
    const Real angle = 2 * std::numbers::pi * second_uniform;
    return {radius * cos(angle), radius * sin(angle)};
}

std::unique_ptr<const Response> read_response(const Entry& table, Entry::Handlers handlers, const FormulaScope& scope) {
    table.required("shape");
    const std::string shape =
        table.find("shape")->choice({"delta", "gaussian", "double_gaussian", "histogram", "formula"});
    handlers["shape"] = [](const Entry&) {};
    if (shape == "delta") {
        table.read(handlers);
        return nullptr;
    }
    if (shape == "histogram") {
        std::filesystem::path file;
        std::string name;
        handlers["file"] = [&](const Entry& e) { file = e.path(); };
        handlers["name"] = [&](const Entry& e) { name = e.text(); };
        table.read(handlers);
        table.required("file");
        return at_place(table.place(), [&] { return histogram_response(file, name); });
    }
    if (shape == "formula") {
        auto response = std::make_unique<FormulaResponse>();
        response->rough.add_keys(handlers, "");
        handlers["density"] = [&](const Entry& e) { response->formula.emplace(e.formula()); };
        table.read(handlers);
        for (const char* key : {"density", "sigma"}) table.required(key);
        response->require_unit_area(TruthValues::trial(scope));
        return response;
    }
    auto response = std::make_unique<Gaussians>();
    response->first.add_keys(handlers, "");
    if (shape == "double_gaussian") {
        response->second.add_keys(handlers, "2");
        handlers["fraction"] = [&](const Entry& e) { response->fraction.emplace(e.formula()); };
    }
    table.read(handlers);
    table.required("sigma");
    if (shape == "double_gaussian")
        for (const char* key : {"sigma2", "fraction"}) table.required(key);
    response->moments(TruthValues::trial(scope));
    return response;
}

}  // namespace hemera
