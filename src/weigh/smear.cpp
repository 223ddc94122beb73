#include "weigh/smear.hpp"

#include <set>

#include "integrate/item_random.hpp"
#include "phasespace/observables.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "weigh/analysis.hpp"
#include "weigh/event_source.hpp"

namespace hemera {

namespace {

/// One walk over the columns serves both their headings and a row's cells.
void visit_scene(const Detector& detector, const Scene& scene, const std::function<void(std::string, Cell)>& visit) {
    for (auto objects = scene.objects.begin(); const ObjectKind& kind : detector.kinds()) {
        for (std::size_t i = 0; i < kind.hardest; ++i) {
            const Object object = i < objects->size() ? (*objects)[i] : Object();
            const auto add = [&](const char* quantity, Real value) {
                visit(fmt::format("{}{}_{}", kind.name, kind.hardest == 1 ? "" : std::to_string(i + 1), quantity),
                      i < objects->size() ? Cell(value.constant()) : Cell());
            };
            add("px", object.momentum.x);
            add("py", object.momentum.y);
            add("pz", object.momentum.z);
            add("mass", invariant_mass(object.momentum));
            add("charge", object.charge);
            if (kind.tag_rates) add("tag", object.tag);
        }
        ++objects;
    }
    visit("met_px", scene.met.x.constant());
    visit("met_py", scene.met.y.constant());
}

}  // namespace

SmearResult smear(const WeighCard& card, const std::filesystem::path& events, const std::filesystem::path& output,
                  Reporter& reporter) {
    card.refuse_to_replace_input(output, events);
    const auto [model, detector] = Apparatus(card, reporter);
    if (detector.met().has_covariance && !detector.met().covariance)
        throw InputError(
            "{}: to smear MET, give its covariance as numbers. [branches.met] can still name a file's own.",
            card.all.find("met")->place());
    const std::unique_ptr<TableReader> table = open_table(events);
    if (!GeneratedParticles::are_in(*table))
        throw InputError("{}: only generated events can be smeared. Give an LHE or HepMC3 file.", events.string());
    FieldChoice choice(*table);
    const GeneratedParticles generated(choice, model, detector, reporter);
    const std::array copied{choice.add("event"), choice.add("weight")};
    choice.commit();

    std::vector<Field> fields{{"event", Field::Kind::whole}, {"weight"}};
    visit_scene(detector, {std::vector<std::vector<Object>>(detector.kinds().size())},
                [&](std::string name, const Cell&) { fields.push_back({std::move(name)}); });
    fields.push_back({smeared_marker, Field::Kind::whole});
    const std::unique_ptr<TableWriter> writer = create_table(output, "events", fields);

    SmearResult result;
    double all_weights = 0;
    std::set<std::string> overfull_kinds;
    for (TableEntry entry; table->next(entry); ++result.entries) {
        throw_if_interrupted();
        reporter.progress("smearing", table->fraction_read());
        const auto particles = entry.fault.empty() ? generated.of(entry) : std::nullopt;
        if (!particles) {
            if (result.unusable++ == 0)
                reporter.note(fmt::format(
                    "Warning: {}: a momentum is not finite, or an energy not positive. Such events are left out.",
                    table->place()));
            continue;
        }
        ItemRandom random(card.physics.seed, ItemRandom::Purpose::smearing, result.entries);
        const Detector::Observation seen = detector.observe(*particles, detector.roles(), [&] { return random(); });
        const double weight = entry.values[copied[1]].at(0);
        all_weights += weight;
        if (!seen.is_selected.is(true)) continue;
        ++result.selected;
        for (auto objects = seen.scene.objects.begin(); const ObjectKind& kind : detector.kinds()) {
            if (objects++->size() > kind.hardest && overfull_kinds.insert(kind.name).second)
                reporter.note(fmt::format(
                    "Warning: {} has more of '{}' than its `hardest`. The rest are not written, here or later.",
                    table->place(), kind.name));
        }
        result.acceptance += weight;
        std::vector<Cell> row{entry.values[copied[0]].at(0), weight};
        visit_scene(detector, seen.scene, [&](const std::string&, Cell cell) { row.push_back(std::move(cell)); });
        row.emplace_back(static_cast<double>(smeared_version));
        writer->write(row);
    }
    writer->finish();
    if (all_weights != 0) result.acceptance /= all_weights;
    return result;
}

}  // namespace hemera
