#include "jobs/mem/derive.hpp"

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "jobs/mem/derive_card.hpp"
#include "jobs/mem/derived_text.hpp"
#include "jobs/mem/event_source.hpp"
#include "jobs/mem/parton_source.hpp"

namespace hemera {

namespace {

using derivation::TruthEvent;

RecoEvent reco_event_of(const ObservedEvent& observed) {
    RecoEvent reco{{}, {0, observed.met[0], observed.met[1], 0}};
    for (const std::vector<ObservedEvent::Measured>& objects : observed.objects)
        std::ranges::transform(objects, std::back_inserter(reco.objects.emplace_back()),
                               &ObservedEvent::Measured::reco);
    return reco;
}

/// Collects the selected events of all files.
class SimulationReader {
  public:
    SimulationReader(const DeriveCard& card, const DetectorSetup& setup, DeriveResult& counts, Reporter& reporter)
        : card_(card), setup_(setup), counts_(counts), reporter_(reporter) {}

    void read(const TableSource& simulation) {
        PartonSource partons(card_.open(simulation), card_.table, setup_, reporter_);
        EventSource source(simulation, card_.reading, setup_.model, setup_.detector, reporter_);
        while (const std::optional<EventSource::Row> row = source.next()) {
            reporter_.progress("Reading", source.fraction_read());
            partons.advance();
            ++counts_.entries;
            if (row->status == WeightStatus::ok) add(row->event, partons);
            if (row->status != WeightStatus::ok && row->status != WeightStatus::not_selected) leave_out(row->fault);
        }
    }

    derivation::Simulation finish() {
        const std::string left_out =
            fmt::format("{} events are left out. The first is {}.", counts_.unusable, first_fault_);
        derivation::Numbers weights;
        for (const TruthEvent& event : events_) {
            if (!event.usage.is_held_out) weights.push_back(event.usage.weight);
        }
        if (const double effective = derivation::effective_entries(weights);
            effective < derivation::least_events - 1e-6) {
            throw InputError(
                "{}: of {} entries, {} are selected for the fits. With their weights they count as {:.3g}, and "
                "`derive` "
                "needs {}. {}",
                card_.reading.file.string(), counts_.entries, counts_.fitted, effective, derivation::least_events,
                counts_.unusable > 0 ? left_out : "Give more events, or loosen the selection.");
        }
        if (counts_.unusable > 0) reporter_.note("Warning: " + left_out);
        return {setup_.detector, std::move(events_), counts_.held_out > 0};
    }

  private:
    /// The held-out events are spread evenly over the files.
    void add(const ObservedEvent& observed, const PartonSource& partons) {
        std::optional<TruthEvent> event = partons.event();
        if (!event) return leave_out(partons.place() + ": it has no partons, or a value is absent or not finite");
        for (const derivation::Parton& parton : event->partons) {
            if (!parton.kind && !parton.is_invisible)
                return leave_out(fmt::format("{}: its {} is not among the `particles` of any object or of [met]",
                                             partons.place(), parton.species->name));
        }
        if (event->usage.weight == 0) return leave_out(partons.place() + ": its weight is 0");
        event->reco = reco_event_of(observed);
        event->usage.is_held_out =
            static_cast<double>(counts_.held_out + 1) <= card_.held_out * static_cast<double>(events_.size() + 1);
        ++(event->usage.is_held_out ? counts_.held_out : counts_.fitted);
        events_.push_back(std::move(*event));
    }

    void leave_out(const std::string& fault) {
        if (counts_.unusable++ == 0) first_fault_ = fault;
    }

    const DeriveCard& card_;
    const DetectorSetup& setup_;
    DeriveResult& counts_;
    Reporter& reporter_;
    std::vector<TruthEvent> events_;
    std::string first_fault_;
};

std::string heading_of(const DeriveResult& result) {
    const std::string test = result.held_out > 0 ? fmt::format("{} other events", result.held_out) : "the same events";
    return fmt::format("# Written by hemera derive from {} simulated events. The values of chi2 are those of {}.\n",
                       result.fitted, test);
}

/// A part that could not be measured may be one that the rest of the card needs.
void require_complete(const std::string& text, const DeriveRequest& request, const DetectorSetup& setup) {
    try {
        const Entry card = Entry::of_text(text, request.output);
        const Detector detector(card, setup.model, setup.names);
    } catch (const InputError& error) {
        throw InputError(
            "the simulation is too small or too tightly selected for a part that the card needs. Give that part in the "
            "card, or use more events. The derived card would fail at {}",
            error.what());
    }
}

}  // namespace

DeriveResult derive(const WeighCard& card, const DeriveRequest& request, Reporter& reporter) {
    std::vector outputs{request.output};
    if (request.plot) require_drawable(outputs.emplace_back(*request.plot));
    if (request.plot) refuse_to_replace(*request.plot, {request.output});
    for (const std::filesystem::path& output : outputs) {
        card.refuse_to_replace_input(output, request.simulation.paths());
        require_writable(output);
    }
    if (request.simulation.has_pipe())
        throw InputError("`derive` reads its events more than once, which a pipe does not allow. Give files.");
    const DeriveCard completed(card, request.simulation, reporter);
    const DetectorSetup setup(completed.reading, reporter);
    DeriveResult result;
    SimulationReader reader(completed, setup, result, reporter);
    reader.read(request.simulation);
    result.derived = derivation::derive(reader.finish(), setup.model, completed.settings, reporter);
    if (result.derived.checks().empty())
        throw InputError("{}: nothing could be derived. Give more events, or keep fewer keys.", card.file.string());
    result.card = heading_of(result) + derived_text(card.all, result.derived, request.output.parent_path());
    require_complete(result.card, request, setup);
    for (const derivation::Check& check : result.derived.checks())
        std::ranges::copy(check.panels, std::back_inserter(result.figure.panels));
    PendingFile file(request.output);
    file.write(result.card);
    if (request.plot && result.figure.panels.empty()) reporter.note("Warning: there is no plot, since no fit has one.");
    if (request.plot && !result.figure.panels.empty()) write_figure(result.figure, *request.plot);
    file.commit();
    return result;
}

}  // namespace hemera
