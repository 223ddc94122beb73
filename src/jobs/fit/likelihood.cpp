#include "jobs/fit/likelihood.hpp"

#include <algorithm>
#include <numbers>

#include "core/support/contracts.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "jobs/fit/bin_likelihood.hpp"
#include "jobs/fit/density_points.hpp"
#include "jobs/fit/event_summary.hpp"
#include "runtime/dispatch/broadcast.hpp"

namespace hemera {

namespace {

/// Describes the first bin whose term is not finite. The text is empty if there is none.
std::string impossible_bin(const SampleModel& model, const SampleData& data, const Numbers& point) {
    const BinRows rows = bin_rows(model, data);
    for (auto row = rows.begin(); const auto& expected : BinExpectations(model, *data.binning).at(point, rows)) {
        if (!std::isfinite(expected.events) || expected.events < 0 || (expected.events == 0 && row->count != 0)) {
            return fmt::format(
                "{}: the density '{}' expects {:.3g} events where there are {:.6g}, in the bin of {} from {} to {}",
                model.card.density->place(), model.card.density->text(), expected.events, row->count,
                model.columns[model.axes[0]].name, row->edges[0], row->edges[1]);
        }
        ++row;
    }
    return "";
}

void add_to(Numbers& sums, const Numbers& terms) {
    HEMERA_EXPECT(sums.size() == terms.size());
    std::ranges::transform(sums, terms, sums.begin(), std::plus());
}

}  // namespace

Likelihood::Likelihood(const std::deque<SampleModel>& models, const std::vector<SampleData>& data,
                       std::vector<FitParameter> parameters, Dispatcher& dispatcher, Ranks& ranks, std::string identity)
    : models_(models), data_(data), parameters_(std::move(parameters)), ranks_(ranks), identity_(std::move(identity)) {
    for (const SampleModel& model : models) sums_.emplace_back(model, data[sums_.size()], &dispatcher);
    if (ranks.is_leader()) count_again();
}

Likelihood::Likelihood(const std::deque<SampleModel>& models, const std::vector<SampleData>& data,
                       std::vector<FitParameter> parameters)
    : models_(models), data_(data), parameters_(std::move(parameters)), ranks_(alone_) {
    for (const SampleModel& model : models) sums_.emplace_back(model, data[sums_.size()], nullptr);
    count_again();
}

void Likelihood::count_again() {
    entry_counts_.assign(models_.size(), {});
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
        const auto [sample, column, edges] = unpack<std::tuple<std::size_t, std::size_t, Numbers>>(question);
        return pack(own_histogram(sample, column, edges));
    }
    if (kind == Question::cell_moments) {
        const auto sample = unpack<std::size_t>(question);
        return pack(cell_moments(models_[sample], data_[sample]));
    }
    if (kind == Question::entry_counts) {
        std::vector<EntryCounts> counts;
        std::ranges::transform(data_, std::back_inserter(counts), &SampleData::entry_counts);
        return pack(identity_, counts);
    }
    const auto [summand, sets, event_set] =
        unpack<std::tuple<Summand, std::vector<std::vector<Numbers>>, EventSet>>(question);
    return pack(own_sums(summand, sets, event_set));
}

std::vector<std::vector<ExactSum>> Likelihood::own_sums(Summand summand, const std::vector<Matrix>& sets,
                                                        EventSet event_set) {
    std::vector<std::vector<ExactSum>> by_sample;
    by_sample.reserve(sums_.size());
    for (EventSums& sample : sums_) by_sample.push_back(sample.run(summand, sets[by_sample.size()], event_set));
    return by_sample;
}

std::uint64_t Likelihood::events() const {
    EntryCounts total;
    for (const EntryCounts& counts : entry_counts_) total += counts;
    return total.kept;
}

std::uint64_t Likelihood::unbinned_events() const {
    std::uint64_t events = 0;
    for (std::size_t i = 0; i < data_.size(); ++i) events += data_[i].binning ? 0 : entry_counts_[i].kept;
    return events;
}

bool Likelihood::summarise() {
    constexpr std::uint64_t least_saving = 4;
    std::uint64_t rows = 0;
    for (std::size_t i = 0; i < models_.size(); ++i) {
        if (summaries_.size() == i) summaries_.emplace_back(models_[i]);
        Matrix nodes;
        if (is_summarisable(models_[i], data_[i], entry_counts_[i].kept) && !sums_[i].is_cheap()) {
            std::vector<CellMoments> by_rank = ask<CellMoments>(Question::cell_moments, i);
            for (const CellMoments& other : std::span(by_rank).subspan(1))
                std::ranges::transform(by_rank[0], other, by_rank[0].begin(), std::plus());
            nodes = summary_of(models_[i], by_rank[0]);
        }
        summaries_[i].nodes.assign(nodes);
        rows +=
            !nodes.empty() ? nodes.size() : (data_[i].binning ? data_[i].binning->used.size() : entry_counts_[i].kept);
    }
    return least_saving * rows < unbinned_events();
}

double Likelihood::effective_events_per_weight() const {
    double weights = 0;
    double squares = 0;
    for (std::size_t sample = 0; const EntryCounts& counts : entry_counts_) {
        const bool has_weights = is_weighted(sample++) && counts.squares.value() > 0;
        weights += has_weights ? counts.weights.value() : static_cast<double>(counts.kept);
        squares += has_weights ? counts.squares.value() : static_cast<double>(counts.kept);
    }
    return squares > 0 ? weights / squares : 1;
}

Numbers Likelihood::gradient_of_expected(const Numbers& point) const {
    Numbers gradient(point.size());
    for (const SampleModel& model : models_) {
        if (model.is_extended)
            add_to(gradient, model.shared().gradient_of(model.shared().at(point), model.expected_slot()));
    }
    return gradient;
}

bool Likelihood::is_weighted(std::size_t sample) const {
    const SampleData& data = data_[sample];
    return data.binning ? data.binning->is_weighted : data.columns() > models_[sample].columns.size();
}

bool Likelihood::is_weighted() const {
    for (std::size_t sample = 0; sample < data_.size(); ++sample) {
        if (is_weighted(sample)) return true;
    }
    return false;
}

std::vector<Numbers> Likelihood::sums(Summand summand, std::vector<Matrix> sets, EventSet event_set) {
    throw_if_interrupted();
    std::vector<Numbers> totals(models_.size());
    for (std::size_t sample = 0; sample < totals.size() && event_set == EventSet::summary; ++sample) {
        if (summaries_[sample].nodes.blocks.empty()) continue;
        for (const ExactSum& sum : summaries_[sample].sums.run(summand, std::exchange(sets[sample], {}), EventSet::all))
            totals[sample].push_back(sum.value());
    }
    if (std::ranges::all_of(sets, &Matrix::empty)) return totals;
    // Packing the sums into a message would take longer than computing those of a few bins.
    std::vector<std::vector<std::vector<ExactSum>>> by_rank;
    if (ranks_.size() > 1) by_rank = ask<std::vector<std::vector<ExactSum>>>(Question::sums, summand, sets, event_set);
    if (by_rank.empty()) by_rank.push_back(own_sums(summand, sets, event_set));
    for (std::size_t sample = 0; sample < totals.size(); ++sample) {
        const EntryCounts& counts = entry_counts_[sample];
        const double scale = event_set == EventSet::subsample && counts.kept > 0
                                 ? static_cast<double>(counts.kept) / static_cast<double>(counts.in_subsample)
                                 : 1;
        for (std::size_t i = 0; i < by_rank[0][sample].size(); ++i) {
            ExactSum& total = by_rank[0][sample][i];
            for (const auto& of_rank : std::span(by_rank).subspan(1)) total += of_rank[sample][i];
            totals[sample].push_back(scale * total.value());
        }
    }
    return totals;
}

std::vector<Likelihood::Evaluation> Likelihood::at(const std::vector<Numbers>& points, EventSet event_set) {
    evaluations_ += event_set == EventSet::all ? points.size() : 0;
    std::vector<std::vector<SharedValues::Point>> shared(models_.size());
    std::vector<Matrix> sets(models_.size());
    for (std::size_t sample = 0; sample < models_.size(); ++sample) {
        for (const Numbers& point : points)
            sets[sample].push_back(shared[sample].emplace_back(models_[sample].shared().at(point)).values);
    }
    std::vector<Evaluation> results(points.size(), {0, Numbers(parameters_.size())});
    for (std::size_t sample = 0; const Numbers& totals : sums(Summand::value_and_slopes, std::move(sets), event_set)) {
        const SampleModel& model = models_[sample];
        // The terms of bins already hold their expected events.
        const bool adds_expected = !data_[sample].binning;
        auto total = totals.begin();
        for (std::size_t i = 0; i < points.size(); ++i) {
            results[i].value += (adds_expected ? shared[sample][i].values[model.expected_slot()] : 0) - *total++;
            // These are the derivatives of -ln L by the shared values. The chain rule turns them into the gradient.
            Numbers factors;
            for (const bool varies : model.varies) factors.push_back(varies ? -*total++ : 0);
            factors[model.expected_slot()] += adds_expected ? 1 : 0;
            add_to(results[i].gradient, model.shared().gradient(shared[sample][i], std::move(factors)));
        }
        ++sample;
    }
    for (std::size_t i = 0; i < points.size(); ++i) add_constraints(points[i], results[i]);
    return results;
}

void Likelihood::add_constraints(const Numbers& point, Evaluation& evaluation) const {
    for (std::size_t k = 0; k < parameters_.size(); ++k) {
        if (!parameters_[k].constraint) continue;
        const auto [mean, sigma] = *parameters_[k].constraint;
        const double pull = (point[k] - mean) / sigma;
        evaluation.value += pull * pull / 2 + std::log(sigma * std::sqrt(2 * std::numbers::pi));
        evaluation.gradient[k] += pull / sigma;
    }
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
        if (data->binning) {
            if (std::string text = impossible_bin(model, *data++, point); !text.empty()) return text;
            continue;
        }
        Scope scope = model.scope_at(point);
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

Likelihood::Bins Likelihood::histogram(std::size_t sample, std::size_t column, const Numbers& edges) {
    std::vector<Bins> by_rank = ask<Bins>(Question::histogram, sample, column, edges);
    Bins& total = by_rank[0];
    for (const Bins& other : std::span(by_rank).subspan(1)) {
        add_to(total.weights, other.weights);
        add_to(total.squares, other.squares);
    }
    return total;
}

Likelihood::Bins Likelihood::own_histogram(std::size_t sample, std::size_t column, const Numbers& edges) const {
    const SampleData& data = data_[sample];
    HEMERA_EXPECT(edges.size() > 1 && !data.binning);
    Bins bins{Numbers(edges.size() - 1), Numbers(edges.size() - 1)};
    const bool has_weights = is_weighted(sample);
    for (const SampleData::Block& block : data.blocks) {
        for (std::size_t event = 0; event < block.events; ++event) {
            const std::size_t bin = bin_of(edges, data.at(block, event, column));
            const double weight = has_weights ? data.at(block, event, data.columns() - 1) : 1;
            bins.weights[bin] += weight;
            bins.squares[bin] += weight * weight;
        }
    }
    return bins;
}

}  // namespace hemera
