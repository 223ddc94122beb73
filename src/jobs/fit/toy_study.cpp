#include "jobs/fit/toy_study.hpp"

#include <algorithm>

namespace hemera {

namespace {
constexpr std::size_t most_examples = 1 << 17;
constexpr double toy_fits_version = 1;
}  // namespace

ToyExperiments::ToyExperiments(const FitCard& card, const std::deque<SampleModel>& models,
                               const std::vector<SampleData>& data, Numbers truth, Machine& machine)
    : card_(card), models_(models), truth_(std::move(truth)), machine_(machine) {
    for (const SampleModel& model : models) {
        const SampleData* own = data.empty() ? nullptr : &data[makers_.size()];
        makers_.emplace_back(model, truth_, own != nullptr ? own->examples(most_examples) : std::vector<Numbers>(),
                             own != nullptr ? card.toy_events.value_or(own->entry_counts.kept) : card.toy_events,
                             machine.host());
    }
}

std::vector<SampleData> ToyExperiments::make(ItemRandom& random) {
    std::vector<SampleData> samples;
    samples.reserve(makers_.size());
    for (ToyMaker& maker : makers_) samples.push_back(maker.make(random));
    return samples;
}

void ToyExperiments::write_events(const std::filesystem::path& path) {
    std::vector<Field> fields;
    if (models_.size() > 1) fields.push_back({"sample", Field::Kind::whole});
    for (const SampleModel& model : models_) {
        for (const DataColumn& column : model.columns) {
            if (std::ranges::count(fields, column.name, &Field::name) == 0) fields.push_back({column.name});
        }
    }
    const std::unique_ptr<TableWriter> writer = create_table(path, "events", fields);
    ItemRandom random(card_.seed, ItemRandom::Purpose::toys, 0);
    for (std::size_t sample = 0; const SampleData& data : make(random)) {
        std::vector<Cell> row(fields.size());
        row[0] = static_cast<double>(sample);
        for (const SampleData::Block& block : data.blocks) {
            for (std::size_t event = 0; event < block.events; ++event) {
                for (std::size_t i = 0; const DataColumn& column : models_[sample].columns)
                    row[std::ranges::find(fields, column.name, &Field::name) - fields.begin()] =
                        data.at(block, event, i++);
                writer->write(row);
            }
        }
        ++sample;
    }
    writer->finish();
}

/// A constraint stands for another measurement, so each toy draws a new mean for it.
FitResult ToyExperiments::fit_one(std::size_t number) {
    ItemRandom random(card_.seed, ItemRandom::Purpose::toys, number);
    const std::vector<SampleData> data = make(random);
    std::vector<FitParameter> parameters = card_.parameters;
    for (auto truth = truth_.begin(); FitParameter& parameter : parameters) {
        parameter.value = *truth++;
        if (parameter.constraint) parameter.constraint->measure(parameter.value, random);
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) parameters[i].step = steps_[i];
    Ranks alone;
    Likelihood likelihood(models_, data, std::move(parameters), machine_.dispatcher(), alone);
    const Minimiser minimiser(likelihood, steps_.empty() ? Minimiser::Steps::guessed : Minimiser::Steps::trusted);
    if (steps_.empty() && minimiser.result.failure.empty()) steps_ = minimiser.first_errors;
    return minimiser.result;
}

ToyStudy ToyExperiments::study(const std::optional<std::filesystem::path>& path, Reporter& reporter) {
    std::vector<Field> fields{{"toy", Field::Kind::whole}, {"valid", Field::Kind::whole}, {"nll"}};
    for (const FitParameter& parameter : card_.parameters) {
        if (!parameter.is_fixed)
            fields.insert(fields.end(), {{parameter.name}, {parameter.name + "_error"}, {parameter.name + "_pull"}});
    }
    fields.push_back({"hemera_toys", Field::Kind::whole});
    const std::unique_ptr<TableWriter> writer = path ? create_table(*path, "toys", fields) : nullptr;
    ToyStudy study{0, std::vector<ToyStudy::Pulls>(truth_.size())};
    for (std::size_t number = 0; number < card_.toys; ++number) {
        reporter.progress("toys", static_cast<double>(number) / static_cast<double>(card_.toys));
        const FitResult result = fit_one(number);
        const bool is_valid = result.failure.empty();
        study.valid += is_valid ? 1 : 0;
        std::vector<Cell> row{static_cast<double>(number), is_valid ? 1.0 : 0.0, result.nll};
        for (std::size_t i = 0; i < truth_.size(); ++i) {
            if (card_.parameters[i].is_fixed) continue;
            const FitResult::Parameter& found = result.parameters[i];
            const double pull = is_valid ? (found.value - truth_[i]) / found.error : 0;
            row.insert(row.end(), {found.value, is_valid ? Cell(found.error) : Cell(), is_valid ? Cell(pull) : Cell()});
            study.pulls[i].mean += pull;
            study.pulls[i].width += pull * pull;
        }
        row.emplace_back(toy_fits_version);
        if (writer) writer->write(row);
    }
    if (writer) writer->finish();
    const auto count = static_cast<double>(study.valid);
    for (auto& [mean, width] : study.pulls) {
        mean /= count;
        width = std::sqrt((width - count * mean * mean) / (count - 1));
    }
    return study;
}

}  // namespace hemera
