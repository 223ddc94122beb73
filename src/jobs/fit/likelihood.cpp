#include "jobs/fit/likelihood.hpp"

#include <algorithm>
#include <numbers>

#include "core/support/contracts.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "jobs/fit/density_points.hpp"
#include "runtime/dispatch/broadcast.hpp"

namespace hemera {

namespace {

void add_to(Numbers& sums, const Numbers& terms) {
    HEMERA_EXPECT(sums.size() == terms.size());
    std::ranges::transform(sums, terms, sums.begin(), std::plus());
}

}  // namespace

Likelihood::Likelihood(const std::deque<SampleModel>& models, const std::vector<SampleData>& data,
                       std::vector<FitParameter> parameters, Dispatcher& dispatcher, Ranks& ranks, std::string identity)
    : models_(models),
      data_(data),
      parameters_(std::move(parameters)),
      ranks_(ranks),
      identity_(std::move(identity)),
      entry_counts_(models.size()) {
    for (const SampleModel& model : models) sums_.emplace_back(model, data[sums_.size()], dispatcher);
    if (!ranks.is_leader()) return;
    for (const auto& [theirs, counts] : ask<std::pair<std::string, std::vector<EntryCounts>>>(Question::entry_counts)) {
        if (theirs != identity_) {
            const auto [other, own] = first_different_lines(theirs, identity_);
            throw InputError("another rank has '{}' where rank 0 has '{}'. Give all ranks the same command and files.",
                             other, own);
        }
        for (std::size_t i = 0; i < counts.size(); ++i) entry_counts_[i] += counts[i];
    }
}

template <class Answer, class... Details>
std::vector<Answer> Likelihood::ask(Question question, const Details&... details) {
    throw_if_interrupted();
    std::vector<Answer> answers;
    for (const Bytes& bytes :
         broadcast_and_gather(ranks_, pack(question, details...), [this](const Bytes& asked) { return answer(asked); }))
        answers.push_back(unpack<Answer>(bytes));
    return answers;
}

void Likelihood::serve() {
    serve_requests(ranks_, [this](const Bytes& question) { return answer(question); });
}

Bytes Likelihood::answer(std::string_view question) {
    Question kind{};
    get(question, kind);
    if (kind == Question::impossible_event) return pack(own_impossible_event(unpack<Numbers>(question)));
    if (kind == Question::histogram) {
        const auto [sample, column, bins] = unpack<std::array<std::size_t, 3>>(question);
        return pack(own_histogram(sample, column, bins));
    }
    if (kind == Question::entry_counts) {
        std::vector<EntryCounts> counts;
        std::ranges::transform(data_, std::back_inserter(counts), &SampleData::entry_counts);
        return pack(identity_, counts);
    }
    const auto [summand, sets, event_set] =
        unpack<std::tuple<Summand, std::vector<std::vector<Numbers>>, EventSet>>(question);
    std::vector<std::vector<ExactSum>> by_sample;
    by_sample.reserve(sums_.size());
    for (EventSums& sample : sums_) by_sample.push_back(sample.run(summand, sets[by_sample.size()], event_set));
    return pack(by_sample);
}

std::uint64_t Likelihood::events() const {
    EntryCounts total;
    for (const EntryCounts& counts : entry_counts_) total += counts;
    return total.kept;
}

double Likelihood::effective_events_per_weight() const {
    double weights = 0;
    double squares = 0;
    for (auto model = models_.begin(); const EntryCounts& counts : entry_counts_) {
        const bool has_weights = model++->card.weight.has_value() && counts.squares.value() > 0;
        weights += has_weights ? counts.weights.value() : static_cast<double>(counts.kept);
        squares += has_weights ? counts.squares.value() : static_cast<double>(counts.kept);
    }
    return squares > 0 ? weights / squares : 1;
}

Numbers Likelihood::gradient_of_expected(const Numbers& point) const {
    Numbers gradient(point.size());
    for (const SampleModel& model : models_) {
        Numbers unit(model.varies.size());
        unit[model.expected_slot()] = 1;
        if (model.is_extended) add_to(gradient, model.gradient_of_sum(point, unit));
    }
    return gradient;
}

bool Likelihood::is_weighted() const {
    return std::ranges::any_of(models_, [](const SampleModel& model) { return model.card.weight.has_value(); });
}

std::vector<Numbers> Likelihood::sums(Summand summand, const std::vector<std::vector<Numbers>>& sets,
                                      EventSet event_set) {
    const auto by_rank = ask<std::vector<std::vector<ExactSum>>>(Question::sums, summand, sets, event_set);
    std::vector<Numbers> totals(models_.size());
    for (std::size_t sample = 0; sample < totals.size(); ++sample) {
        const EntryCounts& counts = entry_counts_[sample];
        const double scale = event_set == EventSet::subsample && counts.kept > 0
                                 ? static_cast<double>(counts.kept) / static_cast<double>(counts.in_subsample)
                                 : 1;
        for (std::size_t i = 0; i < by_rank[0][sample].size(); ++i) {
            ExactSum total;
            for (const auto& of_rank : by_rank) total += of_rank[sample][i];
            totals[sample].push_back(scale * total.value());
        }
    }
    return totals;
}

std::vector<Likelihood::Evaluation> Likelihood::at(const std::vector<Numbers>& points, EventSet event_set) {
    evaluations_ += event_set == EventSet::all ? points.size() : 0;
    std::vector<std::vector<Numbers>> sets;
    for (const SampleModel& model : models_) {
        sets.emplace_back();
        for (const Numbers& point : points) sets.back().push_back(model.shared_values(point));
    }
    std::vector<Evaluation> results(points.size(), {0, Numbers(parameters_.size())});
    for (std::size_t sample = 0; const Numbers& totals : sums(Summand::value_and_slopes, sets, event_set)) {
        const SampleModel& model = models_[sample];
        auto total = totals.begin();
        for (std::size_t i = 0; i < points.size(); ++i) {
            results[i].value += sets[sample][i][model.expected_slot()] - *total++;
            // These are the derivatives of -ln L by the shared values. The chain rule turns them into the gradient.
            Numbers factors;
            for (const bool varies : model.varies) factors.push_back(varies ? -*total++ : 0);
            factors[model.expected_slot()] += 1;
            add_to(results[i].gradient, model.gradient_of_sum(points[i], factors));
        }
        ++sample;
    }
    for (std::size_t k = 0; k < parameters_.size(); ++k) {
        if (!parameters_[k].constraint) continue;
        const auto [mean, sigma] = *parameters_[k].constraint;
        for (std::size_t i = 0; i < points.size(); ++i) {
            const double pull = (points[i][k] - mean) / sigma;
            results[i].value += pull * pull / 2 + std::log(sigma * std::sqrt(2 * std::numbers::pi));
            results[i].gradient[k] += pull / sigma;
        }
    }
    return results;
}

Matrix Likelihood::gradient_covariance(const Numbers& point) {
    std::vector<std::vector<Numbers>> sets;
    sets.reserve(models_.size());
    for (const SampleModel& model : models_) sets.push_back({model.shared_values(point)});
    Matrix covariance(point.size(), Numbers(point.size()));
    for (auto model = models_.begin(); const Numbers& products : sums(Summand::slope_products, sets, EventSet::all)) {
        const Matrix slopes = model->gradients_of_varying(point);
        for (std::size_t a = 0; a < slopes.size(); ++a) {
            Numbers row(point.size());
            for (std::size_t b = 0; b < slopes.size(); ++b) {
                const double product = products[std::max(a, b) * (std::max(a, b) + 1) / 2 + std::min(a, b)];
                for (std::size_t j = 0; j < point.size(); ++j) row[j] += product * slopes[b][j];
            }
            for (std::size_t i = 0; i < point.size(); ++i) {
                for (std::size_t j = 0; j < point.size(); ++j) covariance[i][j] += slopes[a][i] * row[j];
            }
        }
        ++model;
    }
    for (std::size_t k = 0; k < point.size(); ++k)
        covariance[k][k] += parameters_[k].constraint ? std::pow(parameters_[k].constraint->sigma, -2) : 0;
    return covariance;
}

std::string Likelihood::first_impossible_event(const Numbers& point) {
    for (std::string& text : ask<std::string>(Question::impossible_event, point)) {
        if (!text.empty()) return std::move(text);
    }
    return "";
}

std::string Likelihood::own_impossible_event(const Numbers& point) const {
    for (auto data = data_.begin(); const SampleModel& model : models_) {
        const Numbers shared = model.shared_values(point);
        Scope scope = model.scope({shared.begin(), shared.end()}, Reals(model.columns.size()));
        for (const SampleData::Block& block : data->blocks) {
            throw_if_interrupted();
            for (std::size_t event = 0; event < block.events; ++event) {
                const auto value_of = [&](std::size_t column) { return data->at(block, event, column); };
                for (std::size_t column = 0; column < model.columns.size(); ++column)
                    scope.columns[column] = value_of(column);
                if (std::isfinite(model.log_likelihood(scope).constant())) continue;
                const double density = model.density->at(scope).factor.constant();
                const char* state = density == 0 ? "zero" : (density < 0 ? "negative" : "not defined");
                return fmt::format("{}: the density '{}' is {} at the event with {}", model.card.density->place(),
                                   model.card.density->text(), state, event_text(model, value_of));
            }
        }
        ++data;
    }
    return "";
}

Likelihood::Bins Likelihood::histogram(std::size_t sample, std::size_t column, std::size_t bins) {
    std::vector<Bins> by_rank = ask<Bins>(Question::histogram, sample, column, bins);
    Bins& total = by_rank[0];
    for (const Bins& other : std::span(by_rank).subspan(1)) {
        add_to(total.weights, other.weights);
        add_to(total.squares, other.squares);
    }
    return total;
}

Likelihood::Bins Likelihood::own_histogram(std::size_t sample, std::size_t column, std::size_t count) const {
    HEMERA_EXPECT(count > 0 && models_[sample].columns[column].range);
    const SampleData& data = data_[sample];
    const auto [low, high] = *models_[sample].columns[column].range;
    Bins bins{Numbers(count), Numbers(count)};
    const double bins_per_unit = static_cast<double>(count) / (high - low);
    const int last = static_cast<int>(count) - 1;
    const bool is_weighted = models_[sample].card.weight.has_value();
    for (const SampleData::Block& block : data.blocks) {
        for (std::size_t event = 0; event < block.events; ++event) {
            const int bin = std::min(static_cast<int>((data.at(block, event, column) - low) * bins_per_unit), last);
            const double weight = is_weighted ? data.at(block, event, data.columns() - 1) : 1;
            bins.weights[bin] += weight;
            bins.squares[bin] += weight * weight;
        }
    }
    return bins;
}

}  // namespace hemera
