#include "physics/derivation/derivation.hpp"

#include <fmt/format.h>

#include "physics/derivation/boost_fit.hpp"
#include "physics/derivation/matching.hpp"
#include "physics/derivation/met_fit.hpp"
#include "physics/derivation/radiation_fit.hpp"
#include "physics/derivation/transfer_fit.hpp"

namespace hemera::derivation {

namespace {

class Deriver {
  public:
    Deriver(Simulation& simulation, const Model& model, const Settings& settings, Reporter& reporter)
        : simulation_(simulation), model_(model), settings_(settings), reporter_(reporter) {}

    bool match_all() {
        std::vector<TruthEvent>& events = simulation_.events;
        const bool fits_boost = settings_.fits_boost.value_or(are_before_recoil(events));
        const BoostScales scales = fits_boost ? BoostScales::of(events, model_, settings_.radius) : BoostScales();
        for (std::size_t i = 0; i < events.size(); ++i) {
            reporter_.progress("Matching", static_cast<double>(i) / static_cast<double>(events.size()));
            if (fits_boost) boost_partons(events[i], model_, settings_.radius, scales);
            match(events[i], settings_.radius);
        }
        if (fits_boost) warn_of_loose_boosts();
        return fits_boost;
    }

    /// This comes before the objects, because a cut on MET makes their selection depend on its convention.
    Derivation::Table met_table() {
        const MetModel& met = simulation_.detector.met();
        Derivation::Table table{"met"};
        if (met.kind == MetModel::Kind::unused) return table;
        std::vector<MetConvention> conventions;
        for (const bool is_balance : {true, false}) {
            if (keeps(table, "kind") && is_balance != (met.kind == MetModel::Kind::balance)) continue;
            for (const bool includes_lost : {true, false}) {
                if (!keeps(table, "includes_lost") || includes_lost == met.includes_lost)
                    conventions.push_back({is_balance, includes_lost});
            }
        }
        const MetFit fit = fit_met(simulation_, conventions);
        convention_ = fit.convention;
        for (const Piece& piece : fit.pieces) add(table, piece.key, [&] { return std::optional(piece); });
        add(table, "recoil", [&] { return fit_recoil(simulation_, reporter_); });
        return table;
    }

    Derivation::Table object_table(std::size_t index) {
        const ObjectKind& kind = simulation_.detector.kinds()[index];
        Derivation::Table table{kind.name};
        survey(index, table);
        std::optional<TagFit> tags;
        TagRate tag_rate;
        if (kind.tagger) tags.emplace(simulation_, index, keeps(table, "tag_rates"), reporter_);
        if (tags) tag_rate = [&](int pdg, double pt, double eta) { return tags->rate(jet_flavour_of(pdg), pt, eta); };
        if (!keeps(table, "transfer") || !keeps(table, "efficiency")) {
            const Sample<Outcome> outcomes = outcomes_of(simulation_, index, convention_, tag_rate);
            const TransferFit fit(kind, model_, outcomes, settings_.splits_charm, reporter_);
            add(table, "transfer", [&] { return fit.transfer(); });
            add(table, "efficiency", [&] { return fit.efficiency(); });
        }
        if (tags && !tags->rates() && settings_.without_tag_rates.contains(kind.name)) tags.reset();
        if (tags) add(table, "tag_rates", [&] { return tags->rates(); });
        if (tags && kind.has_scores())
            add(table, "tag_scores", [&] { return tags->scores(settings_.score_cuts.at(kind.name)); });
        add(table, "radiation", [&] { return fit_radiation(simulation_, index, tags ? &*tags : nullptr, reporter_); });
        return table;
    }

  private:
    /// Each pair gives two measurements, and the common boost alone has three parameters.
    void warn_of_loose_boosts() const {
        const auto is_loose = [](const TruthEvent& event) {
            return std::ranges::count_if(event.partons,
                                         [](const Parton& parton) { return parton.object.has_value(); }) < 2;
        };
        if (2 * std::ranges::count_if(simulation_.events, is_loose) < std::ssize(simulation_.events)) return;
        reporter_.note(
            "Warning: most events have fewer than two matched objects, which cannot fix their boosts. All resolutions "
            "will come out too wide. Under [derive.partons], name partons that have recoiled against the shower.");
    }

    bool keeps(const Derivation::Table& table, const std::string& key) const {
        return settings_.kept.contains(table.name + "." + key);
    }

    void add(Derivation::Table& table, const std::string& key, const std::function<std::optional<Piece>()>& fit) const {
        if (keeps(table, key)) return;
        if (std::optional<Piece> piece = fit()) table.pieces.push_back(std::move(*piece));
    }

    /// Counts the objects. A falling spectrum that starts well above the card's cut shows that the file has a tighter
    /// one.
    void survey(std::size_t kind, Derivation::Table& table) const {
        Numbers pts;
        for (const TruthEvent& event : simulation_.events) {
            for (const RecoObject& object : event.reco.objects[kind]) pts.push_back(pt_of(object));
            table.matched += event.reco.objects[kind].size() - event.extra_objects(kind).size();
        }
        table.objects = pts.size();
        if (pts.empty()) return;
        const double least = std::ranges::min(pts);
        const auto near_least = std::ranges::count_if(pts, [&](double pt) { return pt < 1.05 * least; });
        if (near_least >= 20 && least > 1.05 * least_accepted_pt(simulation_.detector, kind) &&
            !is_cut_by_event(kind, least)) {
            reporter_.note(
                fmt::format("Warning: the pT of {} starts sharply at {:.3g} GeV, but the card accepts less. If "
                            "the files were made with that cut, add it to the `select` of {}.",
                            table.name, least, table.name));
        }
    }

    /// Whether the event selection rejects every event in which the softest object falls below this pT.
    bool is_cut_by_event(std::size_t kind, double least) const {
        const SelectionProbe probe(simulation_.detector);
        const auto survives = [&](const TruthEvent& event) {
            RecoEvent reco = event.reco;
            if (reco.objects[kind].empty()) return false;
            RecoObject& softest = reco.objects[kind].back();
            softest.momentum = softest.momentum * (0.96 * least / pt_of(softest));
            return probe.is_selected(reco);
        };
        return std::ranges::none_of(simulation_.events, survives);
    }

    Simulation& simulation_;
    const Model& model_;
    const Settings& settings_;
    Reporter& reporter_;
    MetConvention convention_;
};

}  // namespace

std::vector<Check> Derivation::checks() const {
    std::vector<Check> all;
    for (const Table& table : tables) {
        for (const Piece& piece : table.pieces) all.insert(all.end(), piece.checks.begin(), piece.checks.end());
    }
    return all;
}

Derivation derive(Simulation simulation, const Model& model, const Settings& settings, Reporter& reporter) {
    Deriver deriver(simulation, model, settings, reporter);
    Derivation result{{}, deriver.match_all()};
    Derivation::Table met = deriver.met_table();
    const std::size_t kinds = simulation.detector.kinds().size();
    for (std::size_t kind = 0; kind < kinds; ++kind) {
        reporter.progress("Fitting", static_cast<double>(kind) / static_cast<double>(kinds));
        result.tables.push_back(deriver.object_table(kind));
    }
    result.tables.push_back(std::move(met));
    return result;
}

}  // namespace hemera::derivation
