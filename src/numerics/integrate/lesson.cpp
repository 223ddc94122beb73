#include "numerics/integrate/lesson.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "numerics/flow/flow_fit.hpp"
#include "numerics/flow/regression.hpp"

namespace hemera {

namespace {

/// The flow is fitted to the weights w times (w / mean)^tail_exponent. That is a step toward the least mean of
/// w^(1 + tail_exponent), and so lowers the largest weights more than maximum likelihood would.
constexpr double tail_exponent = 0.5;
constexpr double points_for_half_exponent = 500;
/// A weight counts for at most this many times the fourth root of the number of points, in units of the mean.
constexpr double greatest_weight = 2;
constexpr double fewest_points_to_fit = 8;
constexpr double ridge_of_estimate = 0.3;

struct LessonPoint {
    double size;
    double ratio;
    const double* variables;
};

double sum_of(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Scales the weights so that they add up to the number of unweighted points that they are worth, and returns that.
double scale_to_effective_points(std::vector<double>& weights) {
    const double sum = sum_of(weights);
    const double factor = sum / sum_of_products(weights, weights.data());
    for (double& weight : weights) weight *= factor;
    return sum * factor;
}

class LessonFit {
  public:
    LessonFit(const LearnedSampler& sampler, const Lesson& lesson, const std::vector<double>& rows)
        : sampler_(sampler), flow_(*sampler.flow), lesson_(lesson), result_{lesson.integrand, lesson.state} {
        const bool has_all_weights = lesson.state.roulette.threshold == 0;
        for (std::size_t at = 0; at < rows.size(); at += flow_.lesson.all().size()) {
            const LessonPoint point{rows[at], rows[at + 1], &rows[at + 2]};
            const double size = has_all_weights ? point.size * point.ratio : point.size;
            if (!(size > 0) || !std::isfinite(size + point.ratio)) continue;
            points_.push_back(point);
            sizes_.push_back(size);
        }
    }

    LessonResult run(double points) && {
        result_.points = points;
        result_.hits = static_cast<double>(points_.size());
        if (points_.empty()) return std::move(result_);
        const double mean = sum_of(sizes_) / result_.hits;
        // A single outlier must not decide the variance.
        for (double& size : sizes_) size = std::min(size / mean, 1.5 * std::sqrt(result_.hits));
        result_.mean_of_hits = mean * mean_ratio();
        result_.variance_of_estimate = std::log(sum_of_products(sizes_, sizes_.data()) / result_.hits);
        if (lesson_.fits_estimate) fit_estimate();
        if (result_.hits >= fewest_points_to_fit) fit_flow_to_sizes();
        return std::move(result_);
    }

  private:
    /// The estimated weight of a point that has won the roulette, over its probability to do so.
    double size_after_roulette(const LessonPoint& point) const {
        const Roulette& roulette = lesson_.state.roulette;
        if (roulette.threshold == 0) return point.size;
        return point.size / std::clamp(point.size / roulette.threshold, roulette.least_probability, 1.0);
    }

    /// The factor from the sum of `sizes_` to that of the exact weights.
    double mean_ratio() const {
        double estimated = 0;
        double exact = 0;
        for (const LessonPoint& point : points_) {
            estimated += point.ratio > 0 ? size_after_roulette(point) : 0;
            exact += point.ratio * size_after_roulette(point);
        }
        return lesson_.state.roulette.threshold > 0 && estimated > 0 ? exact / estimated : 1;
    }

    void load(const std::vector<const LessonPoint*>& points, std::size_t columns) {
        batch_.reshape(columns, points.size());
        std::fill_n(batch_[sample_columns.table_start], points.size(), 0);
        for (std::size_t k = 0; k < flow_.lesson.variables.size(); ++k) {
            std::ranges::transform(points, batch_[flow_.lesson.variables[k]],
                                   [k](const LessonPoint* point) { return point->variables[k]; });
        }
    }

    const Batch& replay(std::span<const double> parameters) {
        const std::vector<double> table = sampler_.table({{parameters.begin(), parameters.end()}, {}, {}});
        batch_.table = table;
        flow_.replay->run(batch_, {});
        batch_.table = {};
        return batch_;
    }

    /// Points below the mean are thinned out to equal weights, which saves half the work and loses little.
    void fit_flow_to_sizes() {
        const double limit = greatest_weight * std::pow(result_.hits, 0.25);
        std::vector<const LessonPoint*> chosen;
        std::vector<double> weights;
        // Until the flow is good, the weights spread too widely to favour the largest even more.
        const double exponent =
            tail_exponent * lesson_.points_in_flow / (lesson_.points_in_flow + points_for_half_exponent);
        double owed = 0.5;
        for (std::size_t i = 0; i < points_.size(); ++i) {
            const double size = std::min(sizes_[i], limit);
            const double weight = size * std::pow(size, exponent);
            owed += std::min(weight, 1.0);
            if (owed < 1) continue;
            owed -= 1;
            chosen.push_back(&points_[i]);
            weights.push_back(std::max(weight, 1.0));
        }
        result_.points_in_flow = scale_to_effective_points(weights);
        load(chosen, flow_.replay_columns);
        result_.state.flow =
            fit_flow(flow_.shape, weights, {lesson_.state.flow, lesson_.points_in_flow, lesson_.points_of_fellows},
                     [&](std::span<const double> parameters) -> const Batch& { return replay(parameters); });
    }

    /// Fits log(ratio) to the points that have one, weighted as events would be.
    void fit_estimate() {
        std::vector<const LessonPoint*> chosen;
        std::vector<double> weights;
        std::vector<double> residuals;
        for (const LessonPoint& point : points_) {
            if (point.ratio == 0) continue;
            chosen.push_back(&point);
            weights.push_back(size_after_roulette(point) * point.ratio);
            residuals.push_back(std::log(point.ratio));
        }
        const std::size_t slopes = lesson_.state.estimate.size() - 1;
        if (static_cast<double>(chosen.size()) + lesson_.points_in_estimate < 2.0 * static_cast<double>(slopes) ||
            chosen.empty())
            return;
        const double mean = sum_of(weights) / static_cast<double>(weights.size());
        for (double& weight : weights) weight = std::min(weight / mean, 1.0);
        result_.points_in_estimate = scale_to_effective_points(weights);

        load(chosen, flow_.replay_columns + slopes);
        replay(lesson_.state.flow);
        sampler_.estimate.value().features->run(batch_, {});
        std::vector<const double*> features;
        while (features.size() < slopes) features.push_back(batch_[Column(flow_.replay_columns + features.size())]);
        const Regression::Pull pull{lesson_.points_in_estimate / result_.points_in_estimate, ridge_of_estimate};
        Regression(features, weights, pull).improve(result_.state.estimate, lesson_.state.estimate, residuals.data());
        judge_estimate(features, weights, std::move(residuals));
    }

    /// Finds the spread that the new estimate leaves, and scales it so that its integral is the exact one.
    void judge_estimate(const std::vector<const double*>& features, const std::vector<double>& weights,
                        std::vector<double> residuals) {
        std::vector<double>& coefficients = result_.state.estimate;
        for (std::size_t k = 0; k < features.size(); ++k) {
            const double change = coefficients[1 + k] - lesson_.state.estimate[1 + k];
            for (std::size_t i = 0; i < residuals.size(); ++i) residuals[i] -= change * features[k][i];
        }
        const double mean = sum_of_products(weights, residuals.data()) / result_.points_in_estimate;
        for (double& residual : residuals) residual = std::pow(residual - mean, 2);
        // New points scatter more than those that were fitted (Akaike, Ann. Inst. Statist. Math. 22 (1970) 203).
        const double freedom = std::min(
            static_cast<double>(features.size()) / (result_.points_in_estimate + lesson_.points_in_estimate), 0.6);
        result_.variance_of_ratio =
            sum_of_products(weights, residuals.data()) / result_.points_in_estimate * (1 + freedom) / (1 - freedom);
        coefficients[0] = lesson_.state.estimate[0] + mean - result_.variance_of_ratio / 2;
    }

    const LearnedSampler& sampler_;
    const SharedFlow& flow_;
    const Lesson& lesson_;
    LessonResult result_;
    std::vector<LessonPoint> points_;
    /// Each point's exact weight if all have one, and else its estimate, in units of the mean.
    std::vector<double> sizes_;
    Batch batch_;
};

}  // namespace

LessonTask::LessonTask(const Integrands& integrands, std::string_view description)
    : integrands_(integrands), settings_(unpack<TalliedIntegrands::Settings>(description)) {
    for (Integrand* integrand : integrands) {
        Recipe& recipe = recipes_.emplace_back(TalliedIntegrands::recipe_without_results(*integrand, settings_));
        if (integrand->learned() == nullptr) continue;
        recipe.kept = integrand->learned()->flow->lesson.all();
        recipe.keep_column = integrand->learned()->flow->lesson.size;
    }
}

/// The share of hits can change much from one lesson to the next. So each round is sized by what the last ones found.
class LessonTask::LessonRounds : public Rounds {
  public:
    LessonRounds(const LessonTask& task, Lesson lesson)
        : task_(task), lesson_(std::move(lesson)), sampler_(*task.integrands_.at(lesson_.integrand)->learned()) {}

    std::vector<Sweep> next(std::vector<Sweep> done) override {
        for (const Sweep& sweep : done) rows_.insert(rows_.end(), sweep.rows.begin(), sweep.rows.end());
        const std::size_t end = points_ + further_points();
        std::vector<Sweep> sweeps;
        for (; points_ < end; points_ += sweeps.back().points()) {
            sweeps.push_back({.recipe = &task_.recipes_[lesson_.integrand], .table = sampler_.table(lesson_.state)});
            const ChannelRun run{.channel = {}, .points = std::min(end - points_, Sweep::most_points)};
            TalliedIntegrands::add_run(sweeps.back(), run, lesson_.integrand, points_, task_.settings_);
        }
        return sweeps;
    }

    Bytes result() override { return pack(LessonFit(sampler_, lesson_, rows_).run(static_cast<double>(points_))); }

  private:
    std::size_t further_points() const {
        constexpr double enough = 0.8;
        constexpr double most_growth = 8;
        const auto points = static_cast<double>(points_);
        const double hits = static_cast<double>(rows_.size()) / static_cast<double>(sampler_.flow->lesson.all().size());
        if (points == 0) return static_cast<std::size_t>(lesson_.hits);
        if (hits >= enough * lesson_.hits) return 0;
        const double wanted = points * std::min(lesson_.hits / std::max(hits, 1.0), most_growth);
        return static_cast<std::size_t>(std::max(std::min(wanted, lesson_.most_points) - points, 0.0));
    }

    const LessonTask& task_;
    Lesson lesson_;
    const LearnedSampler& sampler_;
    std::size_t points_ = 0;
    std::vector<double> rows_;
};

std::unique_ptr<Rounds> LessonTask::begin(const Bytes& item) const {
    return std::make_unique<LessonRounds>(*this, unpack<Lesson>(item));
}

}  // namespace hemera
