#include "physics/derivation/response_fit.hpp"

#include <numbers>

#include <fmt/format.h>

#include "physics/derivation/rate_fit.hpp"

namespace hemera::derivation {

namespace {

using Gaussian = FittedResponse::Gaussian;

constexpr double narrow_resolution = 0.05;
constexpr double exact_resolution = 1e-5;
constexpr double entries_for_each_parameter = 20;

double ratio_of(const Outcome& outcome) {
    return *outcome.measured / outcome.pt;
}

/// The distance of x from the Gaussian's mean in units of its width, and the inverse of that width.
std::pair<double, double> standardised(const Gaussian& gaussian, const Outcome& outcome, double x) {
    const auto [constant, linear, quadratic] = gaussian.variance;
    const double inverse = 1 / std::sqrt(constant + outcome.pt * (linear + outcome.pt * quadratic) +
                                         gaussian.slope * gaussian.slope * outcome.pt_variance);
    return {(x - gaussian.offset - gaussian.slope * outcome.pt) * inverse, inverse};
}

/// The forms of a response, from few parameters to many. Each is built on the parameters of a simpler one.
///
/// A Gaussian has five: the logarithms of its slope, of its relative width at the typical pT, and of the variance's
/// constant and linear terms relative to its quadratic one, and its offset in units of the typical pT.
class ResponseForms {
  public:
    explicit ResponseForms(const Sample<Outcome>& sample)
        : sample_(sample), typical_pt_(quantile(sample.values(&Outcome::pt), 0.5)) {
        const Numbers ratios = sample.values(ratio_of);
        slope_ = quantile(ratios, 0.5);
        width_ = (quantile(ratios, 0.75) - quantile(ratios, 0.25)) / 1.349;
        blur_ = blur_of(sample);
    }

    double typical_pt() const { return typical_pt_; }
    bool is_exact() const { return width_ < exact_resolution && std::abs(slope_ - 1) < exact_resolution; }

    /// One Gaussian beside a wide one, which takes the outliers and is then dropped.
    FittedResponse narrow() const {
        constexpr double width_of_outliers = 0.15;
        const auto build = [&](std::span<const double> parameters) {
            const double outliers = logistic(parameters[0]);
            return FittedResponse{{gaussian(1 - outliers, parameters.subspan(1)),
                                   {outliers, 0, slope_, {1e-6, 0, width_of_outliers * width_of_outliers}}}};
        };
        std::vector<Prior> priors = gaussian_priors();
        priors.insert(priors.begin(), {-3, 2});
        FittedResponse best = fit(build, {priors.begin(), priors.begin() + 3});
        take_if_better(best, build, priors);
        best.outliers = best.gaussians[1].share;
        best.gaussians.pop_back();
        best.gaussians[0].share = 1;
        return best;
    }

    FittedResponse wide() const {
        const auto single = [&](std::span<const double> parameters) {
            return FittedResponse{{gaussian(1, parameters)}};
        };
        std::vector<Prior> priors = gaussian_priors();
        FittedResponse best = fit(single, {priors.begin(), priors.begin() + 2});
        take_if_better(best, single, priors);
        // The tail's parameters are relative to those of the core. They share the offset, since a tail whose mean is
        // far below the cut would act as an inefficiency.
        const auto twin = [&](std::span<const double> parameters) {
            Numbers tail(parameters.begin(), parameters.begin() + 5);
            for (std::size_t i = 6; i < parameters.size(); ++i) tail[i - 6] += parameters[i];
            const double share = logistic(parameters[5]);
            return FittedResponse{{gaussian(share, parameters.first(5)), gaussian(1 - share, tail)}};
        };
        priors.insert(priors.end(), {{1, 1.5}, {0, 0.3}, {1, 1}});
        take_if_better(best, twin, priors);
        priors.insert(priors.end(), {{0, 2}, {0, 2}});
        take_if_better(best, twin, priors);
        return best;
    }

  private:
    using Builder = std::function<FittedResponse(std::span<const double>)>;

    std::vector<Prior> gaussian_priors() const {
        return {{std::log(slope_), 0.3}, {std::log(std::max(width_, exact_resolution)), 1}, {-1, 3}, {0, 3}, {0, 0.2}};
    }

    /// With two parameters the width is proportional to pT, but for a small constant that keeps it positive.
    Gaussian gaussian(double share, std::span<const double> parameters) const {
        const bool is_full = parameters.size() > 2;
        const double constant = 1e-4 + (is_full ? std::exp(parameters[2]) : 0);
        const double linear = is_full ? std::exp(parameters[3]) : 0;
        const double quadratic = std::exp(2 * parameters[1]) / (constant + linear + 1);
        return {share,
                is_full ? parameters[4] * typical_pt_ : 0,
                std::exp(parameters[0]),
                {quadratic * constant * typical_pt_ * typical_pt_, quadratic * linear * typical_pt_,
                 quadratic + least_share_of_blur * blur_ * blur_}};
    }

    /// The floor on the density keeps a single wild entry from steering the fit.
    FittedResponse fit(const Builder& build, const std::vector<Prior>& priors) const {
        const double floor = 1e-6 / typical_pt_;
        const auto log_terms = [&](const Numbers& parameters, Numbers& terms) {
            const FittedResponse response = build(parameters);
            std::ranges::transform(sample_.fitted, terms.begin(), [&](const Outcome& outcome) {
                return std::log(floor +
                                response.density(outcome) / (1e-9 + response.within(outcome, outcome.selected)));
            });
        };
        const Maximum maximum = maximise(log_terms, sample_.weights, priors);
        FittedResponse response = build(maximum.parameters);
        response.maximum = maximum;
        return response;
    }

    void take_if_better(FittedResponse& best, const Builder& build, const std::vector<Prior>& priors) const {
        if (sample_.size() < entries_for_each_parameter * static_cast<double>(priors.size())) return;
        FittedResponse richer = fit(build, priors);
        if (is_better(richer.maximum, best.maximum, sample_.size())) best = std::move(richer);
    }

    const Sample<Outcome>& sample_;
    double typical_pt_;
    /// The median of the measured over the true pT, and its width from the quartiles.
    double slope_;
    double width_;
    double blur_;
};

std::string keys_of(const Gaussian& gaussian, std::string_view suffix) {
    const auto [constant, linear, quadratic] = gaussian.variance;
    return fmt::format("mean{0} = \"{1:.5g}*pt{2}\"\nsigma{0} = \"sqrt({3:.4g}{4}{5})\"\n", suffix, gaussian.slope,
                       gaussian.offset != 0 ? signed_term(gaussian.offset, "") : "", constant,
                       linear != 0 ? signed_term(linear, "pt") : "", signed_term(quadratic, "pt*pt"));
}

}  // namespace

double FittedResponse::density(const Outcome& outcome) const {
    double sum = 0;
    for (const Gaussian& gaussian : gaussians) {
        const auto [pull, inverse] = standardised(gaussian, outcome, *outcome.measured);
        sum += gaussian.share * inverse * std::exp(-0.5 * pull * pull);
    }
    return sum / std::sqrt(2 * std::numbers::pi);
}

double FittedResponse::survival(const Outcome& outcome, double x) const {
    if (gaussians.empty()) return outcome.pt > x ? 1 : 0;
    double sum = 0;
    for (const Gaussian& gaussian : gaussians)
        sum += gaussian.share * std::erfc(standardised(gaussian, outcome, x).first / std::numbers::sqrt2) / 2;
    return sum;
}

double FittedResponse::within(const Outcome& outcome, const Window& window, double least) const {
    return std::max(window.integral([&](double x) { return survival(outcome, x); }, least), 0.0);
}

double FittedResponse::resolution(double pt) const {
    if (gaussians.empty()) return 0;
    const auto [constant, linear, quadratic] = gaussians[0].variance;
    return std::sqrt((constant / pt + linear) / pt + quadratic);
}

std::string FittedResponse::form() const {
    return gaussians.size() == 1 ? "Gaussian" : "double Gaussian";
}

std::string FittedResponse::as_keys() const {
    if (gaussians.empty()) return "variable = \"pt\"\nshape = \"delta\"\n";
    if (gaussians.size() == 1) return "variable = \"pt\"\nshape = \"gaussian\"\n" + keys_of(gaussians[0], "");
    return fmt::format("variable = \"pt\"\nshape = \"double_gaussian\"\nfraction = {:.4g}\n{}{}", gaussians[0].share,
                       keys_of(gaussians[0], ""), keys_of(gaussians[1], "2"));
}

double blur_of(const Sample<Outcome>& sample) {
    return quantile(sample.values([](const Outcome& each) { return std::sqrt(each.pt_variance) / each.pt; }), 0.5);
}

FittedResponse fit_response(const Sample<Outcome>& sample, bool may_be_narrow) {
    const ResponseForms forms(sample);
    if (!may_be_narrow) return forms.wide();
    if (forms.is_exact()) return {};
    const FittedResponse narrow = forms.narrow();
    return narrow.outliers < 0.4 && narrow.resolution(forms.typical_pt()) < narrow_resolution ? narrow : forms.wide();
}

/// The softer and the harder half of the partons are compared separately, which tests the dependence on pT.
Check check_response(const FittedResponse& response, const Sample<Outcome>& sample, const std::string& name) {
    Check check = sample.check(name, response.form());
    const double middle = rounded(quantile(sample.values(&Outcome::pt), 0.5), 2);
    for (const bool is_soft : {true, false}) {
        const Sample<Outcome> half = sample.where([&](const Outcome& each) { return (each.pt < middle) == is_soft; });
        if (half.fitted.empty()) continue;
        Comparison comparison = Comparison::across("Measured pT / true pT", half.values(ratio_of), 24);
        for (const Outcome& outcome : half.tested()) {
            const double total = 1e-300 + response.within(outcome, outcome.selected);
            comparison.observe(ratio_of(outcome), outcome.usage.weight);
            comparison.expect(
                [&](double ratio) { return response.within(outcome, outcome.selected, ratio * outcome.pt) / total; },
                outcome.usage.weight);
        }
        check.add(comparison, fmt::format("pT {} {:g}", is_soft ? '<' : '>', middle));
    }
    return check;
}

}  // namespace hemera::derivation
