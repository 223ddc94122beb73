#include "jobs/fit/event_pool.hpp"

#include <algorithm>

#include "jit/ir/derivative.hpp"
#include "jit/ir/layout.hpp"

namespace hemera {

namespace {

/// The columns of the kernel that gives each event's derivatives by the shared values.
struct ScoreColumns : Layout {
    explicit ScoreColumns(const SampleModel& model)
        : shared(columns(Reals(model.varies.size()))),
          event(columns(Reals(model.columns.size()))),
          slopes(columns(Reals(model.varies.size()))) {}

    Columns<Reals> shared;
    Columns<Reals> event;
    Columns<Reals> slopes;
};

/// Each event's score, which is the gradient of its ln f by the parameters.
Matrix scores_of(const SampleModel& model, const std::vector<Numbers>& events, const Numbers& point, Device& host) {
    constexpr std::size_t batch_size = 1024;
    const ScoreColumns columns(model);
    const auto program = load_in_turn(host, jit::trace([&] {
                                          const Reals shared = columns.shared.read();
                                          Scope scope = model.scope(shared, columns.event.read());
                                          columns.slopes.write(jit::gradient(model.log_likelihood(scope), shared));
                                      }));
    const Numbers shared = model.shared_values(point);
    const Matrix chain = model.gradients_of_varying(point);
    Matrix scores(events.size(), Numbers(point.size()));
    Batch batch;
    for (std::size_t first = 0; first < events.size(); first += batch_size) {
        batch.reshape(columns.size(), std::min(batch_size, events.size() - first));
        for (std::size_t k = 0; k < shared.size(); ++k) std::fill_n(batch[columns.shared[k]], batch.size(), shared[k]);
        for (std::size_t k = 0; k < columns.event.size(); ++k) {
            for (std::size_t i = 0; i < batch.size(); ++i) batch[columns.event[k]][i] = events[first + i][k];
        }
        program->run(batch, {});
        for (std::size_t k = 0, row = 0; k < shared.size(); row += model.varies[k++] ? 1 : 0) {
            for (std::size_t i = 0; i < batch.size() && model.varies[k]; ++i) {
                for (std::size_t j = 0; j < point.size(); ++j)
                    scores[first + i][j] += batch[columns.slopes[k]][i] * chain[row][j];
            }
        }
    }
    return scores;
}

/// The fit's card with a simulated sample as its data. A constraint on a calibrated parameter measures its true value.
FitCard card_for(FitCard fit, const CalibrationCard& settings, const SimulatedSample& sample) {
    fit.samples = {sample.card};
    for (auto truth = sample.truth.begin(); const std::size_t index : settings.parameters) {
        if (auto& constraint = fit.parameters[index].constraint) constraint->mean = *truth;
        ++truth;
    }
    return fit;
}

}  // namespace

EventPool::EventPool(const FitCard& fit, const CalibrationCard& settings, const SimulatedSample& sample,
                     Machine& machine, Reporter& reporter)
    : settings_(settings),
      sample_(sample),
      card_(card_for(fit, settings, sample)),
      samples_(card_, std::nullopt, alone_, machine.host()) {
    if (model().card.is_binned) card_.all.required("density").fail("fitted to events without bins, to be calibrated");
    if (model().is_extended)
        throw InputError("{}: an extended fit cannot be calibrated. Use `fractions` in place of `yields`.",
                         card_.all.required("density").place());
    take_events();
    fit_whole(machine, reporter);
    for (std::size_t i = 0; i < events_.size() && model().card.weight; ++i)
        events_[i].back() = std::copysign(1.0, events_[i].back());
}

void EventPool::take_events() {
    const SampleData& data = samples_.data[0];
    events_ = data.examples(data.entry_counts.kept + 1);
    for (const Numbers& event : events_) {
        const double weight = weight_of(event);
        cumulated_.push_back((cumulated_.empty() ? 0 : cumulated_.back()) + std::abs(weight));
        weight_sum_ += weight;
        square_sum_ += weight * weight;
    }
}

void EventPool::fit_whole(Machine& machine, Reporter& reporter) {
    constexpr double least_net_share_of_weights = 0.1;
    const std::string place = fmt::format("{}, sample {}", sample_.card.file.value_or("").string(), sample_.card.name);
    Likelihood likelihood = samples_.likelihood(machine.dispatcher(), alone_);
    samples_.report_entry_counts(likelihood, reporter);
    if (!(weight_sum_ > least_net_share_of_weights * cumulated_.back()))
        throw InputError("{}: negative event weights cancel nine tenths of the sample or more. Check `weight`.", place);
    if (effective_size() < static_cast<double>(card_.fewest_events_for_sandwich()))
        throw InputError("{}: it is worth {:.0f} events, and a calibration needs at least {}. Simulate more.", place,
                         effective_size(), card_.fewest_events_for_sandwich());
    // Each constraint gets the say that it has in a pseudo-experiment.
    const auto wanted = static_cast<double>(settings_.events);
    std::vector<FitParameter> balanced = start_ = card_.parameters;
    for (FitParameter& parameter : balanced) {
        if (parameter.constraint) parameter.constraint->sigma *= std::sqrt(wanted / weight_sum_);
    }
    likelihood.set_parameters(balanced);
    const Minimiser minimiser(likelihood);
    const FitResult& result = minimiser.result;
    if (!result.failure.empty())
        throw std::runtime_error(fmt::format("{}: the fit did not converge: {}.", place, result.failure));
    for (const std::size_t index : settings_.parameters) {
        if (result.parameters[index].is_at_limit)
            throw InputError("{}: the fit ends at a limit of {}. Widen its limits.", place, start_[index].name);
    }
    for (const std::string& warning : review(result.values()))
        reporter.note(fmt::format("Warning: sample {}: {}", sample_.card.name, warning));
    const Minimiser::Curvature curvature = minimiser.curvature().scaled_by(wanted / weight_sum_);
    if (std::ranges::none_of(result.parameters, &FitResult::Parameter::is_at_limit)) expected_curvature = curvature;
    for (std::size_t i = 0; const double error : errors_of(curvature.inverse)) {
        start_[i].value = result.parameters[i].value;
        start_[i].step = error > 0 ? error : minimiser.first_errors[i];
        ++i;
    }
    find_influences(minimiser.curvature().inverse, result.values(), machine.host());
}

/// An event of weight w and score g has the influence H^-1 w (g - mean g). The mean is 0 unless a constraint pulls.
void EventPool::find_influences(const Matrix& inverse_hessian, const Numbers& best, Device& host) {
    constexpr std::size_t most_events_for_each_key = 50;
    Matrix rows;
    for (const std::size_t index : settings_.parameters) rows.push_back(inverse_hessian[index]);
    Matrix shifts = scores_of(model(), events_, best, host);
    Numbers mean(rows.size());
    for (std::size_t i = 0; i < size(); ++i) {
        shifts[i] = times(rows, shifts[i]);
        for (std::size_t p = 0; p < mean.size(); ++p) mean[p] += weight_of(events_[i]) * shifts[i][p] / weight_sum_;
    }
    const std::optional<UserFormula>& key = sample_.card.key;
    for (std::size_t i = 0; i < size(); ++i) {
        const double name = key ? events_[i][model().columns.size() - 1] : static_cast<double>(i);
        Numbers& sum = influences.try_emplace(name, mean.size()).first->second;
        for (std::size_t p = 0; p < mean.size(); ++p) sum[p] += weight_of(events_[i]) * (shifts[i][p] - mean[p]);
    }
    if (key && influences.size() < std::max(size() / most_events_for_each_key, card_.fewest_events_for_sandwich()))
        throw InputError(
            "{}: the {} events of the sample {} have only {} different key(s). Give one that tells "
            "generated events apart.",
            key->place, size(), sample_.card.name, influences.size());
}

std::vector<const Numbers*> EventPool::draw(ItemRandom& random) const {
    const double total = cumulated_.back();
    std::vector<const Numbers*> drawn(std::lround(static_cast<double>(settings_.events) * total / weight_sum_));
    for (const Numbers*& event : drawn) {
        event =
            &events_[model().card.weight ? std::ranges::lower_bound(cumulated_, random() * total) - cumulated_.begin()
                                         : random.below(size())];
    }
    return drawn;
}

std::vector<FitParameter> EventPool::parameters_for_experiment(ItemRandom& random) const {
    std::vector<FitParameter> parameters = start_;
    for (FitParameter& parameter : parameters) {
        if (parameter.constraint) parameter.constraint->measure(parameter.constraint->mean, random);
    }
    return parameters;
}

std::vector<std::string> EventPool::review(const Numbers& values) const {
    std::vector<Scope> example{{{values.begin(), values.end()}, {events_[0].begin(), events_[0].end()}}};
    std::vector<std::string> warnings;
    model().density->review(example, static_cast<double>(settings_.events), warnings);
    return warnings;
}

}  // namespace hemera
