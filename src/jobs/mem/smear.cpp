#include "jobs/mem/smear.hpp"

#include <set>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/item_random.hpp"
#include "io/tables/file_list.hpp"
#include "jobs/mem/analysis.hpp"
#include "jobs/mem/event_source.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

/// Calls `visit` for each column in order. So the same code gives both the headings and a row's cells.
void visit_reco_event(const Detector& detector, const RecoEvent& reco,
                      const std::function<void(std::string, Cell)>& visit) {
    for (auto objects = reco.objects.begin(); const ObjectKind& kind : detector.kinds()) {
        for (std::size_t i = 0; i < kind.hardest; ++i) {
            const RecoObject object = i < objects->size() ? (*objects)[i] : RecoObject();
            const auto add = [&](std::string_view quantity, Real value) {
                visit(fmt::format("{}{}_{}", kind.name, kind.hardest == 1 ? "" : std::to_string(i + 1), quantity),
                      i < objects->size() ? Cell(value.constant()) : Cell());
            };
            add("px", object.momentum.x);
            add("py", object.momentum.y);
            add("pz", object.momentum.z);
            add("mass", invariant_mass(object.momentum));
            add("charge", object.charge);
            if (kind.tagger) add("tag", object.tag);
            if (kind.has_scores()) add("score", object.score);
            if (kind.has_lepton_flavours) add("flavour", object.flavour);
            for (std::size_t field = 0; field < kind.scope->fields.size(); ++field)
                add(kind.scope->fields[field].name, object.fields.empty() ? 0 : object.fields[field]);
        }
        ++objects;
    }
    visit("met_px", reco.met.x.constant());
    visit("met_py", reco.met.y.constant());
}

class Smearing {
  public:
    Smearing(const WeighCard& card, const SmearRequest& request, Reporter& reporter)
        : card_(card),
          seed_(card.physics.seed),
          request_(request),
          reporter_(reporter),
          detector_setup_(card, reporter),
          detector_(detector_setup_.detector),
          roles_(request.hypothesis.empty()
                     ? detector_.roles()
                     : card.hypothesis(request.hypothesis).roles(detector_, detector_setup_.names)) {
        if (const Entry* met = card.all.find("met")) detector_.met().require_own_covariance(met->place());
    }

    SmearResult run() {
        constexpr std::size_t most_futile_entries = 1'000'000;
        constexpr std::size_t most_futile_passes = 1000;
        std::vector<Field> fields{{"event", Field::Kind::whole}, {"weight"}, {trials_field, Field::Kind::whole}};
        visit_reco_event(detector_, {std::vector<std::vector<RecoObject>>(detector_.kinds().size())},
                         [&](std::string name, const Cell&) { fields.push_back({std::move(name)}); });
        std::ranges::move(origin_fields(request_.events), std::back_inserter(fields));
        fields.push_back({smeared_marker, Field::Kind::whole});
        writer_ = create_table(request_.output, "events", fields);
        writer_->store_record(request_.record);
        for (pass(reporter_); result_.selected < request_.wanted; pass(silent_)) {
            if (request_.events.has_pipe())
                throw InputError("{}: a pipe cannot be read again. Give a file, or ask for fewer events.",
                                 request_.events.path.string());
            if (!is_possible_)
                throw InputError(
                    "{}: no event has the particles for the hypothesis's `fakes`. Give the events of its process.",
                    request_.events.path.string());
            if (result_.selected > 0 || (result_.entries < most_futile_entries && result_.passes < most_futile_passes))
                continue;
            throw InputError("{}: none of {} tries is selected. Check the card's selection against these events.",
                             request_.events.path.string(), result_.entries);
        }
        writer_->finish();
        if (all_weights_ != 0) result_.acceptance /= all_weights_;
        return result_;
    }

  private:
    /// A row's `trials` count the events since the row before, which may lie ahead of the range. So those events are
    /// smeared too, without a writer.
    double trials_before_range() {
        if (request_.events.has_pipe()) return 0;
        const std::uint64_t first = request_.events.first_entry();
        SmearRequest earlier = request_;
        for (std::uint64_t count = 64;; count *= 32) {
            earlier.events.range = {first - std::min(first, count), first};
            Smearing rehearsal(card_, earlier, silent_);
            rehearsal.pass(silent_);
            if (rehearsal.result_.selected > 0 || count >= first) return rehearsal.trials_;
        }
    }

    void pass(Reporter& notes) {
        const std::unique_ptr<TableReader> table = request_.events.open();
        if (!GeneratedParticles::are_in(*table))
            throw InputError("{}: only generated events can be smeared. Give an LHE or HepMC3 file.",
                             request_.events.path.string());
        FieldChoice choice(*table);
        const GeneratedParticles generated(choice, detector_setup_.model, detector_, notes);
        const std::array copied{choice.add("event"), choice.add("weight")};
        choice.commit();
        if (writer_ && request_.events.first_entry() > 0) trials_ = trials_before_range();
        ++result_.passes;
        for (TableEntry entry; (request_.wanted == 0 || result_.selected < request_.wanted) && table->next(entry);
             ++result_.entries) {
            throw_if_interrupted();
            reporter_.progress("smearing", request_.wanted == 0 ? table->fraction_read()
                                                                : static_cast<double>(result_.selected) /
                                                                      static_cast<double>(request_.wanted));
            if (const auto particles = generated.of(entry)) {
                smear_event(*particles, entry.values[copied[0]].at(0), entry.values[copied[1]].at(0), *table);
            } else if (result_.unusable++ == 0) {
                reporter_.note(fmt::format(
                    "Warning: {}: a momentum is not finite, or an energy not positive. Such events are left out.",
                    table->place()));
            }
        }
    }

    void require_helicities(const std::vector<TrueParticle>& particles, const TableReader& table) const {
        for (const TrueParticle& particle : particles) {
            if (std::abs(particle.species->pdg) != tau_code || particle.helicity != 0) continue;
            throw InputError(
                "{}: a tau has no helicity of -1 or 1, which `tau_polarisation` needs. Give events with helicities, or "
                "add --set tau_polarisation=false.",
                table.place());
        }
    }

    void smear_event(const std::vector<TrueParticle>& particles, double number, double weight,
                     const TableReader& table) {
        if (detector_.has_polarised_taus()) require_helicities(particles, table);
        ItemRandom random(seed_, ItemRandom::Purpose::smearing, request_.events.first_entry() + result_.entries);
        const SimulatedEvent seen = simulate_detector(detector_, particles, roles_, [&] { return random(); });
        all_weights_ += weight;
        ++trials_;
        is_possible_ = is_possible_ || !seen.weight.is(0);
        if (!seen.is_selected.is(true) || seen.weight.is(0)) return;
        ++result_.selected;
        for (auto objects = seen.reco.objects.begin(); const ObjectKind& kind : detector_.kinds()) {
            if (objects++->size() > kind.hardest && overfull_kinds_.insert(kind.name).second)
                reporter_.note(fmt::format(
                    "Warning: {} has more of '{}' than its `hardest`. The rest are not written, here or later.",
                    table.place(), kind.name));
        }
        result_.acceptance += weight * seen.weight.constant();
        std::vector<Cell> row{number, weight * seen.weight.constant(), std::exchange(trials_, 0)};
        visit_reco_event(detector_, seen.reco, [&](const std::string&, Cell cell) { row.push_back(std::move(cell)); });
        std::ranges::move(origin_cells(table), std::back_inserter(row));
        row.emplace_back(static_cast<double>(smeared_version));
        if (writer_) writer_->write(row);
    }

    const WeighCard& card_;
    std::uint64_t seed_;
    const SmearRequest& request_;
    Reporter& reporter_;
    Reporter silent_;
    DetectorSetup detector_setup_;
    const Detector& detector_;
    ParticleRoles roles_;
    std::unique_ptr<TableWriter> writer_;
    SmearResult result_;
    double all_weights_ = 0;
    /// The number of events that were tried since the last row was written.
    double trials_ = 0;
    /// Whether any event so far had the particles that the hypothesis's fakes need.
    bool is_possible_ = false;
    std::set<std::string> overfull_kinds_;
};

}  // namespace

SmearResult smear(const WeighCard& card, const SmearRequest& request, Reporter& reporter) {
    card.refuse_to_replace_input(request.output, request.events.paths());
    return Smearing(card, request, reporter).run();
}

}  // namespace hemera
