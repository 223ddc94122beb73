#include <algorithm>
#include <cmath>

#include "detector/detector.hpp"
#include "detector/vocabulary.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_kinds = 32;

std::vector<kernel::ParsedFormula> parse_all(const Entry& entry) {
    const std::vector<UserFormula> formulas = entry.formulas();
    return {formulas.begin(), formulas.end()};
}

std::array<double, 3> read_tag_rates(const Entry& table) {
    if (table.find("b") == nullptr || table.find("other") == nullptr)
        table.fail("a table such as { b = 0.7, c = 0.1, other = 0.01 }, in which only c may be left out");
    std::array<double, 3> rates{};
    table.read({{"b", [&](const Entry& e) { rates[0] = e.between(0, 1); }},
                {"c", [&](const Entry& e) { rates[1] = e.between(0, 1); }},
                {"other", [&](const Entry& e) { rates[2] = e.between(0, 1); }}});
    if (table.find("c") == nullptr) rates[1] = rates[2];
    return rates;
}

}  // namespace

ObjectKind::ObjectKind(const Entry& table, const ParticleNames& names)
    : name(table.identifier()), place(table.place()), from{name} {
    if (lower_case(name) == "met") throw InputError("{}: MET is no object. Describe it under [met].", place);
    table.read({{"particles", [&](const Entry& e) { particles = names.all_of(e.texts(), e.place()); }},
                {"from", [&](const Entry& e) { from = e.texts(); }},
                {"select", [&](const Entry& e) { selection = parse_all(e); }},
                {"apart_from", [](const Entry&) {}},
                {"hardest", [&](const Entry& e) { hardest = e.whole(1, 16); }},
                {"tag_rates", [&](const Entry& e) { tag_rates = read_tag_rates(e); }},
                {"extra", [&](const Entry& e) { extra.emplace(e.formula()); }},
                {"transfer", [&](const Entry& e) {
                     for (const Entry& bin : e.elements()) transfers.emplace_back(bin, names);
                 }}});
    // Faults in the formulas show now.
    const Object any{{100, 60, 0, 80}};
    for (const kernel::ParsedFormula& formula : selection) formula.condition(object_vocabulary(any));
    if (extra) extra->number(object_vocabulary(any));
}

Detector::Detector(const Entry& card, const ParticleNames& names) {
    const Entry* objects = card.find("objects");
    if (objects == nullptr || objects->members().empty() || objects->members().size() > max_kinds) {
        throw InputError("{}: a card needs 1 to {} kinds of object. Add a table such as [objects.jet].", card.place(),
                         max_kinds);
    }
    if (const Entry* met = card.find("met")) read_met(*met, names);
    for (const Entry& table : objects->members()) {
        const ObjectKind& kind = kinds_.emplace_back(table, names);
        if (kind_named(table) + 1 != kinds_.size())
            throw InputError("{}: two objects are named '{}'. Rename one.", kind.place, kind.name);
        for (const int pdg : kind.particles) {
            if (roles_.emplace(pdg, kinds_.size() - 1).second) continue;
            throw InputError("{}: the particle {} already becomes a {}. List it for one kind of object only.",
                             kind.place, pdg, kinds_[roles_[pdg]].name);
        }
    }
    for (auto kind = kinds_.begin(); const Entry& table : objects->members()) {
        if (const Entry* distances = table.find("apart_from")) {
            for (const Entry& other : distances->members())
                kind->apart_from.emplace_back(kind_named(other), other.between(0, 100));
        }
        ++kind;
    }
    if (const Entry* selection = card.find("select")) selection_ = parse_all(*selection);
    Scene empty{std::vector<std::vector<Object>>(kinds_.size())};
    select(empty);
}

void Detector::read_met(const Entry& table, const ParticleNames& names) {
    const auto read_kind = [&](const Entry& e) {
        const std::vector<std::string> choices{"balance", "invisible", "unused"};
        met_.kind = static_cast<MetModel::Kind>(std::ranges::find(choices, e.choice(choices)) - choices.begin());
    };
    const auto read_covariance = [&](const Entry& e) {
        met_.has_covariance = true;
        if (e.is_text() && lower_case(e.text()) == "file") return;
        const std::vector<Entry> terms = e.elements();
        if (terms.size() != 3) e.fail("\"file\", or [xx, xy, yy] in GeV^2");
        met_.covariance = {terms[0].number(), terms[1].number(), terms[2].number()};
        const auto [xx, xy, yy] = *met_.covariance;
        if (xx <= 0 || xx * yy <= xy * xy) e.fail("positive definite; leave it out for exact MET");
    };
    table.read({{"kind", read_kind},
                {"covariance", read_covariance},
                {"particles", [&](const Entry& e) { met_.particles = names.all_of(e.texts(), e.place()); }}});
}

std::size_t Detector::kind_named(const Entry& naming) const {
    std::vector<std::string> known;
    for (const ObjectKind& kind : kinds_) {
        if (lower_case(kind.name) == lower_case(naming.name())) return known.size();
        known.push_back(kind.name);
    }
    throw InputError("{}: there is no object '{}' under [objects]. {}", naming.place(), excerpt(naming.name()),
                     suggestion(naming.name(), known));
}

}  // namespace hemera
