#include "jobs/mem/analysis.hpp"

#include "core/support/error.hpp"
#include "jobs/mem/exact_programs.hpp"

namespace hemera {

namespace {

ParticleNames names_in(const WeighCard& card, const Model& model) {
    const Entry* definitions = card.all.find("define");
    return at_place(definitions != nullptr ? definitions->place() : "",
                    [&] { return ParticleNames(model, card.physics.definitions); });
}

/// The notes on this model are dropped, because each hypothesis loads the model again and reports on it.
DetectorSetup silent_detector_setup(const WeighCard& card) {
    Reporter silent;
    return {card, silent};
}

}  // namespace

DetectorSetup::DetectorSetup(const WeighCard& card, Reporter& reporter)
    : model(model_of(card.physics, reporter)), names(names_in(card, model)), detector(card.all, model, names) {}

Analysis::Analysis(const WeighCard& given, const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter)
    : card(given), detector_setup(silent_detector_setup(given)) {
    if (card.hypotheses.empty())
        throw InputError("{}: there is no hypothesis. Add a table such as [hypothesis.ttbar], with a process.",
                         card.all.place());
    for (const HypothesisCard& hypothesis : card.hypotheses) {
        hypotheses.emplace_back(hypothesis, detector_setup.detector, pdf_folders, reporter);
        check_total_pt(hypotheses.back());
        check_followed_mass(hypotheses.back(), card);
    }
}

std::string Analysis::identity() const {
    std::string text = fmt::format("seed = {}\naccuracy = {}\nhistograms = {}\n", card.physics.seed, card.accuracy,
                                   detector_setup.detector.digest()) +
                       card.all.listing();
    for (const ModelDefinition::Input& input : detector_setup.model.inputs())
        text += fmt::format("{} = {}\n", input.name, input.value);
    return text;
}

}  // namespace hemera
