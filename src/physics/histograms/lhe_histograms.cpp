#include "physics/histograms/lhe_histograms.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "io/events/event_reader.hpp"
#include "jit/ir/interpreter.hpp"
#include "jit/ir/layout.hpp"
#include "physics/histograms/lhe_sample.hpp"
#include "physics/histograms/slots.hpp"

namespace hemera {

namespace {

/// What formulas can tell of an event apart from its momenta.
struct EventShape {
    /// The PDG codes of the outgoing particles. A jet has that of the gluon.
    std::vector<int> outgoing;
    /// The PDG code of each resonance, and the outgoing particles that come from it.
    std::vector<std::pair<int, LegSet>> resonances;

    auto operator<=>(const EventShape&) const = default;
};

bool has_name_in_formulas(int pdg) {
    const int code = std::abs(pdg);
    return (code >= 1 && code <= 6) || (code >= 11 && code <= 16) || code == 24 || (pdg >= 21 && pdg <= 25);
}

EventShape shape_of(const Event& event, int heaviest_jet_flavour) {
    EventShape shape;
    std::vector<LegSet> products(event.particles.size());
    for (const Event::Particle& particle : event.particles) {
        if (particle.status != Event::outgoing) continue;
        if (shape.outgoing.size() == LegSet::capacity)
            throw InputError("the event has more than {} outgoing particles. Give events before the shower.",
                             LegSet::capacity);
        // The steps are counted, since the mothers of a damaged event may form a loop.
        int mother = particle.mothers[0];
        for (std::size_t step = 0; step < products.size() && mother >= 1 && mother <= std::ssize(products); ++step) {
            products[mother - 1].insert(LegIndex(shape.outgoing.size()));
            mother = event.particles[mother - 1].mothers[0];
        }
        const int heaviest = heaviest_jet_flavour > 0 ? heaviest_jet_flavour : (particle.mass < 1 ? 5 : 4);
        shape.outgoing.push_back(std::abs(particle.pdg) <= heaviest ? 21 : particle.pdg);
    }
    for (std::size_t i = 0; i < products.size(); ++i) {
        const Event::Particle& particle = event.particles[i];
        // A particle that is listed again after it has radiated counts once.
        const auto mother = static_cast<std::size_t>(particle.mothers[0] - 1);
        const bool is_copy = mother < products.size() && event.particles[mother].status == Event::resonance &&
                             event.particles[mother].pdg == particle.pdg;
        if (particle.status == Event::resonance && !products[i].empty() && !is_copy)
            shape.resonances.emplace_back(particle.pdg, products[i]);
    }
    return shape;
}

FinalState state_of(const EventShape& shape, const Model& model) {
    const auto is_known = [&](int pdg) { return has_name_in_formulas(pdg) && model.particles().contains(pdg); };
    Subprocess known;
    for (const int pdg : shape.outgoing) known.outgoing.push_back({is_known(pdg) ? pdg : 21});
    FinalState state(model, known, /*heaviest_jet_flavour=*/3);
    for (std::size_t leg = 0; leg < state.legs.size(); ++leg) {
        if (!is_known(shape.outgoing[leg])) state.legs[leg] = {shape.outgoing[leg], 0, ' ', false};
    }
    for (const auto& [pdg, legs] : shape.resonances) {
        if (is_known(pdg)) state.resonances.push_back({legs, &model.particle(pdg)});
    }
    return state;
}

/// Collects events of one shape, and finds their slots together.
class ShapeQueue {
  public:
    ShapeQueue(const EventShape& shape, const HistogramDefinitions& definitions, const Model& model)
        : momenta_(layout_.columns(Momenta(shape.outgoing.size()))), slots_(layout_.range(definitions.size())) {
        const FinalState state = state_of(shape, model);
        kernel_ = jit::trace([&] {
            const Momenta momenta = momenta_.read();
            for (std::size_t i = 0; i < definitions.size(); ++i)
                slots_[i].write(trace_slot(definitions[i], model, state, momenta).slot);
        });
    }

    void add(const Event& event) {
        for (const Event::Particle& particle : event.particles) {
            if (particle.status == Event::outgoing)
                std::ranges::copy(particle.momentum.components(), std::back_inserter(components_));
        }
        weights_.push_back(event.weight);
        weights_.insert(weights_.end(), event.weights.begin(), event.weights.end());
        ++events_;
    }

    bool is_full() const { return events_ == 256; }

    void empty_into(std::vector<double>& sums, const HistogramSums& places) {
        if (events_ == 0) return;
        Batch batch(layout_.size(), events_);
        for (std::size_t i = 0; i < components_.size(); ++i)
            batch[momenta_[i % momenta_.size()]][i / momenta_.size()] = components_[i];
        jit::interpret(kernel_, batch);
        for (std::size_t histogram = 0; histogram < slots_.size(); ++histogram) {
            for (std::size_t event = 0; event < events_; ++event) {
                const auto slot = static_cast<std::size_t>(batch[slots_[histogram]][event]);
                double* const values = &sums[places.value(histogram, slot)];
                double* const variances = &sums[places.variance(histogram, slot)];
                const double* const weights = &weights_[event * places.weights()];
                for (std::size_t k = 0; k < places.weights(); ++k) {
                    values[k] += weights[k];
                    variances[k] += weights[k] * weights[k];
                }
            }
        }
        components_.clear();
        weights_.clear();
        events_ = 0;
    }

  private:
    Layout layout_;
    Columns<Momenta> momenta_;
    ColumnRange slots_;
    jit::Kernel kernel_;
    std::vector<double> components_;
    std::vector<double> weights_;
    std::size_t events_ = 0;
};

}  // namespace

HistogramSet fill_from_lhe(const std::filesystem::path& events, const HistogramDefinitions& definitions,
                           const Model& model, int heaviest_jet_flavour, Reporter& reporter) {
    constexpr std::size_t most_queues = 500;
    const LheSample sample(events);
    const HistogramSums places(definitions, sample.weights.size());
    std::vector<double> sums(places.size());
    std::map<EventShape, ShapeQueue> queues;
    const auto empty_queues = [&] {
        for (auto& [shape, queue] : queues) queue.empty_into(sums, places);
        queues.clear();
    };

    std::vector<std::string> ids(sample.weights.size());
    std::ranges::transform(sample.weights, ids.begin(), &NamedWeight::id);
    LineReader lines(events);
    const std::unique_ptr<EventReader> reader = read_lhe(lines, std::move(ids));
    double count = 0;
    double sum_of_weights = 0;
    for (Event event; reader->next(event); ++count) {
        throw_if_interrupted();
        reporter.progress("reading", lines.fraction_read());
        sum_of_weights += event.weight;
        if (queues.size() == most_queues) empty_queues();
        const EventShape shape =
            at_place(lines.place(reader->line()), [&] { return shape_of(event, heaviest_jet_flavour); });
        ShapeQueue& queue = queues.try_emplace(shape, shape, definitions, model).first->second;
        queue.add(event);
        if (queue.is_full()) queue.empty_into(sums, places);
    }
    empty_queues();
    if (count == 0) throw InputError("{}: the file holds no events. Is it the right file?", events.string());
    if (!std::ranges::all_of(sums, [](double sum) { return std::isfinite(sum); }))
        throw InputError("{}: some weights are too large to be added. Repair the file.", events.string());
    return {places.histograms(sums, sample.normalisation(count, sum_of_weights)), sample.weights,
            sample.is_decay ? "GeV" : "pb"};
}

}  // namespace hemera
