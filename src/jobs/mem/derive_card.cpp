#include "jobs/mem/derive_card.hpp"

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "jobs/mem/analysis.hpp"
#include "jobs/mem/branch_map.hpp"

namespace hemera {

namespace {

const Entry* branches_of(const Entry& card, const std::string& collection) {
    const Entry* branches = card.find("branches");
    if (branches == nullptr) return nullptr;
    const auto found = std::ranges::find(branches->members(), lower_case(collection),
                                         [](const Entry& table) { return lower_case(table.name()); });
    return found == branches->members().end() ? nullptr : &*found;
}

/// The shortest decimal number that lies above the scores of all untagged objects and below those of all tagged ones.
std::optional<double> cut_between_tags(TableReader& table, const Quantity& tag, const Quantity& score) {
    double most_untagged = -HUGE_VAL;
    double least_tagged = HUGE_VAL;
    for (TableEntry entry; table.next(entry);) {
        for (std::size_t i = 0; i < score.count(entry); ++i) {
            if (tag.at(entry, i) > 0) least_tagged = std::min(least_tagged, score.at(entry, i));
            if (tag.at(entry, i) == 0) most_untagged = std::max(most_untagged, score.at(entry, i));
        }
    }
    for (int digits = 1; digits < 17 && std::isfinite(least_tagged - most_untagged); ++digits) {
        const double cut = derivation::rounded((most_untagged + least_tagged) / 2, digits);
        if (most_untagged <= cut && cut < least_tagged) return cut;
    }
    return std::nullopt;
}

bool takes_b_quarks(const Entry& object, const WeighCard& card) {
    const Entry* particles = object.find("particles");
    if (particles == nullptr) return false;
    Reporter silent;
    const Model model = model_of(card.physics, silent);
    const ParticleSet codes =
        ParticleNames(model, card.physics.definitions).all_of(particles->texts(), particles->place());
    return std::ranges::any_of(codes, [](int pdg) { return jet_flavour_of(pdg) == JetFlavour::b; });
}

}  // namespace

DeriveCard::DeriveCard(const WeighCard& given, const TableSource& simulation, Reporter& reporter) : reading(given) {
    reading.output = {};
    if (const Entry* own = given.all.find("derive")) table = *own;
    table.read({{"partons", [](const Entry&) {}},
                {"weight", [](const Entry&) {}},
                {"radius", [&](const Entry& e) { settings.radius = e.between(0.001, 2); }},
                {"boost", [&](const Entry& e) { settings.fits_boost = e.flag(); }},
                {"charm", [&](const Entry& e) { settings.splits_charm = e.flag(); }},
                {"held_out", [&](const Entry& e) { held_out = e.between(0, 0.9); }},
                {"keep", [&](const Entry& e) { read_kept(e); }}});
    if (const Entry* met = given.all.find("met")) {
        const Entry* covariance = met->find("covariance");
        if (met->find("kind") != nullptr) settings.kept.insert("met.kind");
        if (covariance != nullptr && covariance->is_text()) settings.kept.insert("met.covariance");
    }
    if (const Entry* objects = given.all.find("objects")) {
        for (const Entry& object : objects->members()) complete(object, simulation, reporter);
    }
}

std::unique_ptr<TableReader> DeriveCard::open(const TableSource& simulation) const {
    const Entry* input = reading.all.find("input");
    const Entry* tree = input != nullptr ? input->find("tree") : nullptr;
    return simulation.open(tree != nullptr ? tree->text() : "");
}

void DeriveCard::read_kept(const Entry& list) {
    std::vector<std::string> known{"met.kind", "met.includes_lost", "met.covariance", "met.recoil"};
    for (const Entry& object : reading.all.required("objects").members()) {
        for (const char* key : {"transfer", "efficiency", "tag_rates", "tag_scores", "radiation"})
            known.push_back(object.name() + "." + key);
    }
    for (const std::string& key : list.texts()) {
        if (std::ranges::count(known, key) == 0)
            throw InputError("{}: '{}' is not among the derived keys. {}", list.place(), excerpt(key),
                             suggestion(key, known));
        settings.kept.insert(key);
    }
}

void DeriveCard::complete(const Entry& object, const TableSource& simulation, Reporter& reporter) {
    const std::string& name = object.identifier();
    for (const char* key : {"tau_decays", "fakes"}) {
        if (const Entry* entry = object.find(key))
            throw InputError("{}: `derive` cannot match tau decays or fakes. Add them to the derived card.",
                             entry->place());
    }
    const auto stand_in = [&](const std::string& key, const std::string& value) {
        reading.all.set(Entry::of({object.key() + "." + key, value, object.place()}));
    };
    if (object.find("energy_scale") != nullptr && object.find("transfer") == nullptr)
        stand_in("transfer", R"({ shape = "gaussian", sigma = 1 })");

    const std::vector<std::string> from =
        object.find("from") != nullptr ? object.find("from")->texts() : std::vector{name};
    if (from.empty()) return;
    const std::unique_ptr<TableReader> events = open(simulation);
    FieldChoice fields(*events);
    const Entry* branches = branches_of(reading.all, from[0]);
    const std::optional<Quantity> tag = map_if_present(from[0], branches, "tag", fields);
    const std::optional<Quantity> score = map_if_present(from[0], branches, "score", fields);
    const Entry* scores = object.find("tag_scores");
    const bool has_spectra = scores != nullptr && scores->find("b") != nullptr;
    if (scores != nullptr) settings.score_cuts[name] = scores->required("cut").number();
    if (object.find("tag_rates") == nullptr && !has_spectra) {
        const bool has_tags = tag || map_if_present(from[0] + "1", nullptr, "tag", fields);
        if (scores == nullptr && !(has_tags && takes_b_quarks(object, reading))) return;
        stand_in("tag_rates", "{ b = 0.5, other = 0.5 }");
        settings.without_tag_rates.insert(name);
    }
    if (scores == nullptr && tag && score && !settings.kept.contains(name + ".tag_scores")) {
        fields.commit();
        if (const std::optional<double> cut = cut_between_tags(*events, *tag, *score)) {
            settings.score_cuts[name] = *cut;
        } else {
            reporter.note(
                fmt::format("No cut on the scores of {} gives its tags, so only the tags are used. To use the "
                            "scores, give tag_scores.cut.",
                            name));
        }
    }
    if (has_spectra || !settings.score_cuts.contains(name)) return;
    const double cut = settings.score_cuts[name];
    const std::string flat = fmt::format("{{ edges = [{}, {}], contents = [1] }}", cut - 1, cut + 1);
    stand_in("tag_scores", fmt::format("{{ cut = {}, b = {}, other = {} }}", cut, flat, flat));
}

}  // namespace hemera
