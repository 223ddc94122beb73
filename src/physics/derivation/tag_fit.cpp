#include "physics/derivation/tag_fit.hpp"

#include <fmt/ranges.h>

#include "physics/derivation/selection_probe.hpp"

namespace hemera::derivation {

TagFit::TagFit(const Simulation& simulation, std::size_t kind, bool keeps_rates, Reporter& reporter)
    : kind_(simulation.detector.kinds()[kind]), objects_(simulation.new_sample<Tagged>()) {
    collect(simulation, kind);
    const auto is_light = [](const Tagged& object) { return object.trial.flavour != JetFlavour::b; };
    const Sample<Trial> light = free_trials([&](const Tagged& object) { return is_light(object) && !object.is_extra; });
    extras_are_light_ = light.size() < 10 * least_rate_entries;
    const Sample<Trial> trials =
        free_trials([&](const Tagged& object) { return extras_are_light_ || !object.is_extra; });
    const auto is_b = [](const Trial& trial) { return trial.flavour == JetFlavour::b; };
    const Sample<Trial> heavy = trials.where(is_b);
    const Sample<Trial> others = trials.where(std::not_fn(is_b));
    if (!keeps_rates && std::min(heavy.size(), others.size()) < least_rate_entries) {
        reporter.note(
            fmt::format("Warning: the tag rates of {} cannot be measured. Only {} objects of b quarks and {} "
                        "others have a tag that does not decide the selection.",
                        kind_.name, heavy.count(), others.count()));
    } else if (!keeps_rates) {
        rates_.emplace(trials, true, "tag rate of " + kind_.name, "Measured pT");
        if (extras_are_light_)
            reporter.note(
                fmt::format("Few light partons become a {}, so the tag rate `other` is that of the extra "
                            "objects too.",
                            kind_.name));
    }
    if (!extras_are_light_ || !rates_) fit_b_share();
}

void TagFit::collect(const Simulation& simulation, std::size_t kind) {
    const SelectionProbe probe(simulation.detector);
    for (const TruthEvent& event : simulation.events) {
        const auto add = [&](std::size_t index, JetFlavour flavour, bool is_extra) {
            const RecoObject& object = event.reco.objects[kind][index];
            objects_.add({{flavour, pt_of(object), eta_of(object), object.tag.is(1), event.usage},
                          object.score.constant(),
                          is_extra,
                          probe.has_free_tag(event.reco, kind, index),
                          event.usage});
        };
        for (const Parton& parton : event.partons) {
            if (parton.kind == kind && parton.object) add(*parton.object, jet_flavour_of(parton.species->pdg), false);
        }
        for (const std::size_t index : event.extra_objects(kind)) add(index, JetFlavour::other, true);
    }
}

Sample<Trial> TagFit::free_trials(const std::function<bool(const Tagged&)>& counts) const {
    Sample<Trial> trials{.tests_itself = objects_.tests_itself};
    for (const std::vector<Tagged>* part : {&objects_.fitted, &objects_.held_out}) {
        for (const Tagged& object : *part) {
            if (object.is_free && counts(object)) trials.add(object.trial);
        }
    }
    return trials;
}

void TagFit::fit_b_share() {
    const Sample<Trial> extra = free_trials([](const Tagged& object) { return object.is_extra; });
    if (extra.size() < least_rate_entries) return;
    const auto rates_of = [&](JetFlavour flavour) {
        return extra.values([&](const Trial& trial) { return rate(flavour, trial.pt, trial.eta); });
    };
    const Numbers heavy = rates_of(JetFlavour::b);
    const Numbers light = rates_of(JetFlavour::other);
    const auto log_terms = [&](const Numbers& parameters, Numbers& terms) {
        for (std::size_t i = 0; i < terms.size(); ++i) {
            const double chance = std::lerp(light[i], heavy[i], logistic(parameters[0]));
            terms[i] = std::log(1e-9 + (extra.fitted[i].is_success ? chance : 1 - chance));
        }
    };
    b_share_ = logistic(maximise(log_terms, extra.weights, {{-3, 3}}).parameters[0]);
}

double TagFit::rate(JetFlavour flavour, double pt, double eta) const {
    return rates_ ? rates_->at(flavour, pt, eta) : kind_.tagger->rate(flavour, object_along(pt, eta, 0)).constant();
}

double TagFit::rate_of_radiation(double pt, double eta) const {
    return std::lerp(rate(JetFlavour::other, pt, eta), rate(JetFlavour::b, pt, eta), b_share_.value_or(0));
}

std::optional<Piece> TagFit::rates() const {
    return rates_ ? std::optional(rates_->piece("tag_rates", kind_.name)) : std::nullopt;
}

/// All flavours share the edges, so that their ratios are smooth. The bins on each side of the cut are equally full.
Numbers TagFit::score_edges(double cut) const {
    const Numbers all = objects_.values(&Tagged::score);
    const auto [least, most] = std::ranges::minmax(all);
    Numbers edges{std::min(std::floor(least), std::ceil(cut) - 1), cut, std::max(std::ceil(most), std::floor(cut) + 1)};
    for (const bool is_tagged : {false, true}) {
        Numbers side = all;
        std::erase_if(side, [&](double score) { return (score > cut) != is_tagged; });
        const std::size_t bins = std::clamp<std::size_t>(side.size() / 300, 1, 8);
        for (std::size_t i = 1; i < bins; ++i)
            edges.push_back(rounded(quantile(side, static_cast<double>(i) / static_cast<double>(bins)), 4));
    }
    std::ranges::sort(edges);
    edges.erase(std::ranges::unique(edges).begin(), edges.end());
    return edges;
}

/// The selection sees only the side of the cut, so every object counts for the shape on its side. Each bin gets one
/// more entry, so that none is empty. The two sides are then scaled to the flavour's typical tag rate.
void TagFit::add_scores(JetFlavour flavour, const Sample<Tagged>& sample, const Numbers& edges, double cut,
                        Piece& piece) const {
    Numbers contents(edges.size() - 1, sample.weight() / sample.size());
    for (const Tagged& object : sample.fitted) {
        const auto above = std::lower_bound(edges.begin() + 1, edges.end() - 1, object.score);
        contents[above - edges.begin() - 1] += object.usage.weight;
    }
    for (double& content : contents) content = std::max(content, sample.weight() / sample.size());
    const auto first_tagged = contents.begin() + (std::ranges::find(edges, cut) - edges.begin());
    const double typical_pt = quantile(sample.values([](const Tagged& object) { return object.trial.pt; }), 0.5);
    const double tag_rate = std::clamp(rate(flavour, typical_pt, 1), 1e-4, 1 - 1e-4);
    const std::array<std::span<double>, 2> sides{{{contents.begin(), first_tagged}, {first_tagged, contents.end()}}};
    const std::array side_shares{1 - tag_rate, tag_rate};
    for (std::size_t side = 0; side < 2; ++side) {
        const double sum = std::accumulate(sides[side].begin(), sides[side].end(), 0.0);
        for (double& content : sides[side]) content *= side_shares[side] / sum;
    }
    piece.text += fmt::format("{0}.edges = [{1}]\n{0}.contents = [{2:.4g}]\n", key_of(flavour), fmt::join(edges, ", "),
                              fmt::join(contents, ", "));

    Comparison comparison("Score", edges);
    for (const Tagged& object : sample.tested()) {
        const bool is_tagged = object.score > cut;
        const auto share_above = [&](double edge) {
            const auto start = contents.begin() + (std::ranges::find(edges, edge) - edges.begin());
            if (is_tagged) return std::accumulate(std::max(start, first_tagged), contents.end(), 0.0) / tag_rate;
            return std::accumulate(std::min(start, first_tagged), first_tagged, 0.0) / (1 - tag_rate);
        };
        comparison.observe(object.score, object.usage.weight);
        comparison.expect(share_above, object.usage.weight);
    }
    piece.checks.push_back(sample.check(fmt::format("tag score of {}, {}", kind_.name, key_of(flavour)), "histogram"));
    piece.checks.back().add(comparison);
}

std::optional<Piece> TagFit::scores(double cut) const {
    const auto of = [&](JetFlavour flavour, bool splits_charm) {
        return objects_.where([&](const Tagged& object) {
            const bool joins_other = object.trial.flavour == JetFlavour::c && !splits_charm;
            return (joins_other ? JetFlavour::other : object.trial.flavour) == flavour &&
                   (extras_are_light_ || !object.is_extra);
        });
    };
    const bool splits_charm =
        std::min(of(JetFlavour::c, true).size(), of(JetFlavour::other, true).size()) >= 10 * least_rate_entries;
    Piece piece{"tag_scores", fmt::format("[objects.{}.tag_scores]\ncut = {}\n", kind_.name, cut)};
    for (const JetFlavour flavour : jet_flavours) {
        if (flavour == JetFlavour::c && !splits_charm) continue;
        const Sample<Tagged> sample = of(flavour, splits_charm);
        if (sample.size() < least_rate_entries) return std::nullopt;
        add_scores(flavour, sample, score_edges(cut), cut, piece);
    }
    return piece;
}

}  // namespace hemera::derivation
