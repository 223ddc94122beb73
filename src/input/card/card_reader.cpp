#include "input/card/card_reader.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/card/decay_card.hpp"

namespace hemera {

namespace {

UserFormula scale_in(const Entry& entry) {
    if (!entry.is_text()) entry.between(1e-3, 1e9);
    return entry.formula();
}

std::vector<int> positive_integers(const Entry& list) {
    std::vector<int> numbers;
    for (const Entry& element : list.elements()) numbers.push_back(static_cast<int>(element.whole(1, 2e9)));
    return numbers;
}

std::vector<Entry> for_each_beam(const Entry& list) {
    if (list.elements().size() != 2) list.fail("a list of two values, one for each beam");
    return list.elements();
}

std::vector<double> numbers_between(const std::vector<Entry>& entries, double least, double greatest) {
    std::vector<double> numbers(entries.size());
    std::ranges::transform(entries, numbers.begin(), [&](const Entry& e) { return e.between(least, greatest); });
    return numbers;
}

/// Holds one handler for each dotted key. A new key needs a field in Card, a handler here, and a line in card_text().
class CardReader {
  public:
    explicit CardReader(Card& card) : card_(card) {
        add_run_keys();
        add_physics_keys();
        add_beam_keys();
        add_merging_keys();
        add_cut_keys();
        add_weight_keys();
    }
    CardReader(const CardReader&) = delete;
    CardReader& operator=(const CardReader&) = delete;

    void read(const std::string& key, const Entry& entry) {
        static const std::vector<std::string> sections{
            "",     "define",      "model",       "model.parameters", "collider",          "merging",
            "cuts", "integration", "unweighting", "weights",          "weights.parameters"};
        if (key == "decays" || key.starts_with("decays.")) return read_decay_entry(card_, key, entry);
        if (key == "histograms" || key.starts_with("histograms.")) return read_histogram_entry(entry);
        if (std::ranges::count(sections, key) == 0) {
            if (key.starts_with("cuts.") && !card_.cuts) {
                card_.cuts.emplace();
                card_.cuts_amend_defaults = true;
            }
            card_.places[key] = entry.place();
            return read_value(key, entry, sections);
        }
        if (!entry.is_table())
            throw InputError("{}: {} is a table. Give one of its keys, as in [model] and name = \"sm\".", entry.place(),
                             key);
        // A table of cuts replaces the default cuts, whereas a single key such as cuts.ptj only amends them.
        if (key == "cuts") {
            card_.cuts.emplace();
            card_.cuts_amend_defaults = false;
        }
        for (const Entry& member : entry.members()) read(key + (key.empty() ? "" : ".") + member.name(), member);
    }

  private:
    /// A table amends those that are there. The entries are checked once all are known, by histograms_in().
    void read_histogram_entry(const Entry& entry) {
        if (!entry.is_table() || entry.members().empty()) return card_.histograms.set(entry);
        for (const Entry& member : entry.members()) read_histogram_entry(member);
    }

    void add_run_keys() {
        handlers_["version"] = require_card_version;
        handlers_["events"] = [this](const Entry& e) { card_.events = e.whole(0, 1e10); };
        handlers_["accuracy"] = [this](const Entry& e) { card_.accuracy = e.between(1e-7, 1); };
        handlers_["seed"] = [this](const Entry& e) { card_.seed = e.whole(0, 0x1p63); };
        handlers_["integration.method"] = [this](const Entry& e) {
            card_.regular_grid = e.choice({"vegas", "grid"}) == "grid";
        };
        handlers_["integration.points_per_axis"] = [this](const Entry& e) { card_.points_per_axis = e.whole(2, 1e9); };
        handlers_["integration.phase_space"] = [this](const Entry& e) {
            const std::vector<std::string> names(phase_space_names.begin(), phase_space_names.end());
            card_.phase_space =
                static_cast<PhaseSpaceChoice>(std::ranges::find(names, e.choice(names)) - names.begin());
        };
        handlers_["integration.bias"] = [this](const Entry& e) { card_.bias = e.formula(); };
        handlers_["event_norm"] = [this](const Entry& e) {
            const std::vector<std::string> names(event_norm_names.begin(), event_norm_names.end());
            card_.event_norm = static_cast<EventNorm>(std::ranges::find(names, e.choice(names)) - names.begin());
        };
        handlers_["time_of_flight"] = [this](const Entry& e) {
            card_.time_of_flight = e.number() < 0 ? std::nullopt : std::optional(e.number());
        };
        handlers_["unweighting.overweight"] = [this](const Entry& e) { card_.overweight = e.between(0, 0.5); };
    }

    void add_physics_keys() {
        handlers_["process"] = [this](const Entry& e) { card_.processes = e.texts(); };
        handlers_["model.name"] = [this](const Entry& e) {
            const std::string name = e.text();
            at_place(e.place(), [&] { card_.model.choose(name, e.folder()); });
        };
        handlers_["model.restrict"] = [this](const Entry& e) { card_.model.restrict_to(e.text()); };
        handlers_["model.add"] = [this](const Entry& e) {
            card_.model.additions.clear();
            for (const std::string& name : e.texts()) at_place(e.place(), [&] { card_.model.add(name, e.folder()); });
        };
        handlers_["model.param_card"] = [this](const Entry& e) { card_.model.param_card = ParamCard::read(e.path()); };
        handlers_["model.widths"] = [this](const Entry& e) {
            const std::string name = e.text();
            card_.widths = at_place(e.place(), [&] { return parse_widths(name); });
        };
        handlers_["model.small_width_treatment"] = [this](const Entry& e) {
            card_.model.small_width_treatment = e.between(0, 0.1);
        };
        handlers_["model.complex_mass_scheme"] = [this](const Entry& e) { card_.model.complex_mass_scheme = e.flag(); };
        handlers_["model.me_frame"] = [this](const Entry& e) { card_.me_frame = positive_integers(e); };
        handlers_["collider.scale"] = [this](const Entry& e) { card_.scale = scale_in(e); };
        handlers_["collider.factorisation_scale"] = [this](const Entry& e) {
            const std::vector<Entry> scales = e.elements();
            if (scales.empty() || scales.size() > 2) e.fail("one scale, or a list of one for each beam");
            card_.factorisation_scales.clear();
            for (const Entry& scale : scales) card_.factorisation_scales.push_back(scale_in(scale));
        };
        handlers_["collider.alpha_s"] = [this](const Entry& e) {
            card_.alpha_s = e.choice({"running", "two_loops", "fixed"});
        };
    }

    void add_beam_keys() {
        handlers_["collider.beams"] = [this](const Entry& e) {
            card_.beams.clear();
            if (!e.is_list()) return card_.beams.push_back(e.choice({"pp", "ppbar", "ee", "ep", "pe"}));
            for (const Entry& beam : for_each_beam(e))
                card_.beams.push_back(beam.choice({"p", "pbar", "e-", "e+", "mu-", "mu+", "point"}));
        };
        handlers_["collider.sqrt_s"] = [this](const Entry& e) { card_.sqrt_s = e.between(1e-3, 1e7); };
        handlers_["collider.energies"] = [this](const Entry& e) {
            card_.energies = numbers_between(for_each_beam(e), 1e-4, 5e6);
        };
        handlers_["collider.polarisation"] = [this](const Entry& e) {
            card_.polarisations = numbers_between(for_each_beam(e), -1, 1);
        };
        handlers_["collider.energy_spread"] = [this](const Entry& e) {
            card_.energy_spreads = numbers_between(e.is_list() ? for_each_beam(e) : e.elements(), 0, 0.1);
        };
        handlers_["collider.pdf"] = [this](const Entry& e) {
            if (e.is_list()) for_each_beam(e);
            card_.pdfs = e.texts();
        };
    }

    MergingChoice& merging() { return card_.merging ? *card_.merging : card_.merging.emplace(); }

    void add_merging_keys() {
        handlers_["merging.ickkw"] = [this](const Entry& e) { merging().ickkw = e.whole(0, 1) == 1; };
        handlers_["merging.xqcut"] = [this](const Entry& e) { merging().xqcut = e.between(0, 1e7); };
        handlers_["merging.auto_ptj_mjj"] = [this](const Entry& e) { merging().auto_ptj_mjj = e.flag(); };
        handlers_["merging.alpsfact"] = [this](const Entry& e) { merging().alpsfact = e.between(1e-2, 1e2); };
        handlers_["merging.pdfwgt"] = [this](const Entry& e) { merging().pdfwgt = e.flag(); };
        handlers_["merging.asrwgtflavor"] = [this](const Entry& e) {
            merging().asrwgtflavor = static_cast<int>(e.whole(0, 6));
        };
    }

    void add_cut_keys() {
        for (const std::string& name : CutSettings::names()) {
            handlers_["cuts." + name] = [this, name](const Entry& e) { card_.cuts->values[name] = e.number(); };
        }
        handlers_["cuts.bwcutoff"] = [this](const Entry& e) {
            card_.cuts->bwcutoff = e.between(1e-3, CutSettings::no_window);
        };
        handlers_["cuts.cut_decays"] = [this](const Entry& e) { card_.cuts->cut_decays = e.flag(); };
        handlers_["cuts.maxjetflavor"] = [this](const Entry& e) {
            card_.cuts->maxjetflavor = static_cast<int>(e.whole(1, 5));
        };
        handlers_["cuts.formulas"] = [this](const Entry& e) { card_.cuts->formulas = e.formulas(); };
        handlers_["cuts.isoem"] = [this](const Entry& e) { card_.cuts->isoem = e.flag(); };
        handlers_["cuts.pdgs_for_merging_cut"] = [this](const Entry& e) {
            card_.cuts->pdgs_for_merging_cut = positive_integers(e);
        };
        handlers_["cuts.mxx_only_part_antipart"] = [this](const Entry& e) {
            card_.cuts->mxx_only_part_antipart = positive_integers(e);
        };
        for (const std::string& name : CutSettings::names_by_pdg()) {
            handlers_["cuts." + name] = [this, name](const Entry& e) {
                if (!e.is_table()) e.fail("a table with a value for each PDG code, such as { 6 = 200.0 }");
                card_.cuts->by_pdg.erase(name);
                for (const Entry& member : e.members()) read_cut_by_pdg(name, member.name(), member);
            };
        }
    }

    void read_cut_by_pdg(const std::string& name, const std::string& code, const Entry& value) {
        const int pdg = to_integer(code).value_or(0);
        if (pdg <= 0)
            throw InputError("{}: '{}' in {} is no positive PDG code. A code such as 6 covers the antiparticle too.",
                             value.place(), excerpt(code), name);
        card_.cuts->by_pdg[name][pdg] = value.number();
    }

    void add_weight_keys() {
        const auto factors_of = [](const Entry& e) {
            std::vector<double> factors;
            for (const Entry& factor : e.elements()) factors.push_back(factor.between(1e-3, 1e3));
            return factors;
        };
        handlers_["weights.scales"] = [=, this](const Entry& e) {
            card_.weights.renormalisation = factors_of(e);
            if (!card_.places.contains("weights.factorisation")) card_.weights.factorisation = factors_of(e);
        };
        handlers_["weights.factorisation"] = [=, this](const Entry& e) {
            card_.weights.factorisation = factors_of(e);
            if (card_.weights.renormalisation.empty()) card_.weights.renormalisation = {1};
        };
        handlers_["weights.pdfs"] = [this](const Entry& e) { card_.weights.pdfs = e.texts(); };
    }

    void read_parameter_point(const Entry& table) {
        std::erase_if(card_.weights.points,
                      [&](const WeightChoice::Point& point) { return point.name == table.name(); });
        WeightChoice::Point& point = card_.weights.points.emplace_back(WeightChoice::Point{table.identifier(), {}});
        for (const Entry& member : table.members()) point.values.emplace_back(member.name(), parameter_value(member));
    }

    /// Changes one value of a parameter point, as --set weights.parameters.POINT.PARAMETER=VALUE asks.
    void amend_parameter_point(const std::string& name, const std::string& parameter, const Entry& entry) {
        auto& points = card_.weights.points;
        auto point = std::ranges::find(points, name, &WeightChoice::Point::name);
        if (point == points.end()) point = points.insert(point, {name, {}});
        std::erase_if(point->values, [&](const auto& value) { return value.first == parameter; });
        point->values.emplace_back(parameter, parameter_value(entry));
    }

    void read_value(const std::string& key, const Entry& entry, const std::vector<std::string>& sections) {
        const std::string name = key.substr(key.rfind('.') + 1);
        const std::string table = key.substr(0, key.rfind('.'));
        const std::string table_name = table.substr(table.rfind('.') + 1);
        if (const auto handler = handlers_.find(key); handler != handlers_.end()) {
            handler->second(entry);
        } else if (key == "define." + name) {
            card_.definitions[lower_case(name)] = fmt::format("{}", fmt::join(entry.texts(), " "));
        } else if (key == "weights.parameters." + name) {
            read_parameter_point(entry);
        } else if (table == "weights.parameters." + table_name && is_identifier(table_name)) {
            amend_parameter_point(table_name, name, entry);
        } else if (table == "cuts." + table_name && std::ranges::count(CutSettings::names_by_pdg(), table_name) > 0) {
            read_cut_by_pdg(table_name, name, entry);
        } else if (key == "model.parameters." + name) {
            card_.model.set(name, parameter_value(entry));
        } else {
            std::vector<std::string> known(sections.begin() + 1, sections.end());
            known.emplace_back("decays");
            known.emplace_back("histograms");
            for (const auto& [other, unused] : handlers_) {
                // The most likely mistake is a correct name in the wrong table.
                if (other.substr(other.rfind('.') + 1) == lower_case(name))
                    throw InputError("{}: unknown key '{}'. Did you mean '{}'?", entry.place(), excerpt(key), other);
                if (!entry.is_table()) known.push_back(other);
            }
            throw InputError("{}: unknown key '{}'. {}", entry.place(), excerpt(key), suggestion(key, known));
        }
    }

    Card& card_;
    Entry::Handlers handlers_;
};

}  // namespace

ModelChoice::Value parameter_value(const Entry& entry) {
    if (entry.is_text()) {
        if (ModelChoice::Value value{0, entry.place(), entry.text()}; value.is_auto() || value.is_scan()) return value;
    }
    return {entry.number(), entry.place()};
}

void read_into(Card& card, const std::string& key, const Entry& entry) {
    CardReader(card).read(key, entry);
}

}  // namespace hemera
