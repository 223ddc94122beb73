#include "jobs/mem/weigh_card.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "input/card/card_reader.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_scan_points = 200;
constexpr std::size_t max_grid_points = 1000;
constexpr std::size_t max_hypotheses = 64;
constexpr double default_normalisation_accuracy = 0.002;

/// Spells a number for a column's name, so that 172.5 gives "172p5" and -1 gives "m1".
std::string as_part_of_name(double value) {
    std::string text = fmt::to_string(value);
    std::ranges::replace(text, '.', 'p');
    std::ranges::replace(text, '-', 'm');
    std::erase(text, '+');
    return text;
}

void add_to(HypothesisCard::ScanPoint& point, const Entry& parameter, const Entry& value) {
    point.parameters[parameter.identifier()] = {value.number(), parameter.place()};
    point.suffix += fmt::format("_{}_{}", parameter.name(), as_part_of_name(value.number()));
}

/// If several parameters are scanned, the n-th scan point takes the n-th value of each.
std::vector<HypothesisCard::ScanPoint> read_scan(const Entry& table) {
    std::vector<HypothesisCard::ScanPoint> points;
    for (const Entry& parameter : table.members()) {
        const std::vector<Entry> values = parameter.elements();
        if (points.empty()) points.resize(values.size());
        if (values.empty() || values.size() != points.size() || values.size() > max_scan_points)
            parameter.fail(
                fmt::format("a list of 1 to {} numbers, as long as the scan's other lists", max_scan_points));
        for (std::size_t i = 0; i < values.size(); ++i) add_to(points[i], parameter, values[i]);
    }
    return points;
}

/// A grid has every combination of its parameters' values. The last parameter changes fastest.
void read_grid(const Entry& table, HypothesisCard& card) {
    std::vector<HypothesisCard::ScanPoint>& points = card.scan;
    points.resize(table.members().empty() ? 0 : 1);
    for (const Entry& parameter : table.members()) {
        const std::vector<Entry> values = parameter.elements();
        if (values.empty() || values.size() * points.size() > max_grid_points)
            parameter.fail(fmt::format("a list of numbers, with which the grid has 1 to {} points", max_grid_points));
        for (const HypothesisCard::ScanPoint& point : std::exchange(points, {})) {
            for (const Entry& value : values) add_to(points.emplace_back(point), parameter, value);
        }
        std::ranges::transform(values, std::back_inserter(card.grid_axes.emplace_back()), &Entry::number);
    }
}

void read_cuts(Card& physics, const Entry& table) {
    read_into(physics, "cuts", table);
    if (table.find("bwcutoff") == nullptr) physics.cuts->bwcutoff = CutSettings::no_window;
}

HypothesisCard read_hypothesis(const Entry& table, const Card& common) {
    HypothesisCard card{table.identifier(), table.place(), common};
    if (table.find("scan") != nullptr && table.find("grid") != nullptr)
        table.required("grid").fail("left out if there is a `scan`");
    const auto as = [&](const char* key) { return [&card, key](const Entry& e) { read_into(card.physics, key, e); }; };
    table.read(
        {{"process", as("process")},
         {"parameters", as("model.parameters")},
         {"scale", as("collider.scale")},
         {"cuts", [&](const Entry& e) { read_cuts(card.physics, e); }},
         {"objects", [&](const Entry& e) { card.objects = e; }},
         {"fakes", [&](const Entry& e) { card.fakes = e; }},
         {"lost", [&](const Entry& e) { card.lost = e; }},
         {"narrow", [&](const Entry& e) { card.narrow = e; }},
         {"follow", [&](const Entry& e) { card.follow = e; }},
         {"scan", [&](const Entry& e) { card.scan = read_scan(e); }},
         {"grid", [&](const Entry& e) { read_grid(e, card); }},
         {"variables", [&](const Entry& e) { card.variables = e.whole(1, 32) - 1; }},
         {"assignments", [&](const Entry& e) { card.is_mean_of_assignments = e.choice({"sum", "mean"}) == "mean"; }}});
    if (card.physics.processes.empty())
        throw InputError("{}: the hypothesis '{}' has no process. Add process = \"...\".", card.place, card.name);
    return card;
}

std::vector<std::pair<std::string, UserFormula>> named_formulas(const Entry& table) {
    std::vector<std::pair<std::string, UserFormula>> formulas;
    for (const Entry& member : table.members()) formulas.emplace_back(member.identifier(), member.formula());
    return formulas;
}

OutputCard read_output(const Entry& table) {
    OutputCard output;
    table.read({{"copy", [&](const Entry& e) { output.copied = e.elements(); }},
                {"assignments", [&](const Entry& e) { output.assignments = e.whole(0, 1000); }},
                {"momenta", [&](const Entry& e) { output.has_momenta = e.flag(); }},
                {"observables", [&](const Entry& e) { output.observables = named_formulas(e); }},
                {"ratios", [&](const Entry& e) { output.ratios = named_formulas(e); }}});
    return output;
}

}  // namespace

ParticleRoles HypothesisCard::roles(const Detector& detector, const ParticleNames& names) const {
    std::map<int, std::size_t> usual = detector.roles().kinds;
    ParticleRoles own{{}, std::vector<std::size_t>(detector.kinds().size())};
    for (const Entry& kind : objects ? objects->members() : std::vector<Entry>()) {
        const std::size_t index = detector.kind_named(kind);
        std::erase_if(usual, [&](const auto& role) { return role.second == index; });
        for (const int pdg : names.all_of(kind.texts(), kind.place())) {
            if (!own.kinds.emplace(pdg, index).second) kind.fail("a list of particles that no other object has");
        }
    }
    own.kinds.merge(usual);
    for (const Entry& kind : fakes ? fakes->members() : std::vector<Entry>()) {
        const std::size_t index = detector.kind_named(kind);
        (*own.fakes)[index] = kind.whole(0, ParticleRoles::most_fakes);
        if ((*own.fakes)[index] > 0 && detector.kinds()[index].fakes.empty()) {
            throw InputError("{}: nothing fakes a {}. Add a table [[objects.{}.fakes]].", kind.place(), kind.name(),
                             kind.name());
        }
    }
    return own;
}

const HypothesisCard& WeighCard::hypothesis(const std::string& name) const {
    std::vector<std::string> known;
    for (const HypothesisCard& each : hypotheses) {
        if (each.name == name) return each;
        known.push_back(each.name);
    }
    throw InputError("{}: there is no hypothesis '{}'. {}", file.string(), excerpt(name), suggestion(name, known));
}

void WeighCard::refuse_to_replace_input(const std::filesystem::path& output_file,
                                        const std::vector<std::filesystem::path>& events) const {
    std::vector inputs = all.named_files();
    inputs.push_back(file);
    inputs.insert(inputs.end(), events.begin(), events.end());
    refuse_to_replace(output_file, inputs);
}

WeighCard::WeighCard(const std::filesystem::path& path, const std::vector<Override>& overrides)
    : file(path), all(Entry::of_file(path)) {
    if (const Entry* version = all.find("version")) require_card_version(*version);
    for (const Override& given : overrides) all.set(Entry::of(given));
    physics.cuts.emplace().bwcutoff = CutSettings::no_window;
    bool is_normalised = false;
    double normalisation_accuracy = default_normalisation_accuracy;
    Entry::Handlers handlers{
        {"accuracy", [&](const Entry& e) { accuracy = e.between(1e-5, 1); }},
        {"max_evaluations", [&](const Entry& e) { most_evaluations = e.between(1e3, 1e9); }},
        {"normalise", [&](const Entry& e) { is_normalised = e.flag(); }},
        {"normalisation_accuracy", [&](const Entry& e) { normalisation_accuracy = e.between(1e-5, 1); }},
        {"cuts", [&](const Entry& e) { read_cuts(physics, e); }},
        {"integration",
         [&](const Entry& e) {
             e.read({{"method", [&](const Entry& m) { read_into(physics, "integration.method", m); }}});
         }},
        {"output", [&](const Entry& e) { output = read_output(e); }}};
    for (const char* key : {"version", "seed", "define", "model", "collider"})
        handlers[key] = [&](const Entry& e) { read_into(physics, e.name(), e); };
    for (const char* key :
         {"parameters", "objects", "met", "select", "tau_polarisation", "input", "branches", "hypothesis", "derive"})
        handlers[key] = [](const Entry&) {};
    if (const Entry* process = all.find("process"))
        throw InputError("{}: here a process belongs to a hypothesis. Put it under [hypothesis.NAME].",
                         process->place());
    all.read(handlers);
    if (physics.regular_grid && (output.has_momenta || output.assignments > 0))
        all.find("output")->fail("without `assignments` and `momenta` for the regular grid");
    if (is_normalised) normalisation = normalisation_accuracy;
    if (const Entry* tables = all.find("hypothesis")) {
        if (tables->members().size() > max_hypotheses) tables->fail(fmt::format("at most {} tables", max_hypotheses));
        for (const Entry& table : tables->members()) {
            const HypothesisCard& hypothesis = hypotheses.emplace_back(read_hypothesis(table, physics));
            if (hypothesis.is_mean_of_assignments && hypothesis.lost)
                table.find("assignments")->fail("\"sum\" where particles may be lost");
        }
    }
}

Card card_to_generate(const std::filesystem::path& path, const std::string& hypothesis,
                      const std::vector<Override>& overrides) {
    Card card = WeighCard(path, {}).hypothesis(hypothesis).physics;
    card.regular_grid = false;
    for (const Override& given : overrides) read_into(card, given.key, Entry::of(given));
    return card;
}

}  // namespace hemera
