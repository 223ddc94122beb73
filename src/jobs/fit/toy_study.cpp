#include "jobs/fit/toy_study.hpp"

#include <algorithm>

namespace hemera {

namespace {

constexpr const char* toys_task = "toys";
constexpr double toy_fits_version = 1;

struct ToyFit {
    bool is_valid = false;
    double nll = NAN;
    Numbers values{};
    Numbers errors{};

    static auto fields(auto& self) { return std::tie(self.is_valid, self.nll, self.values, self.errors); }
};

void write_toy_bins(const std::filesystem::path& path, const SampleModel& model, const SampleData& data) {
    std::vector<Field> fields{{"x_low"}, {"x_high"}, {"y_low"}, {"y_high"}};
    fields.resize(2 * model.axes.size());
    fields.push_back({"content"});
    const std::unique_ptr<TableWriter> writer = create_table(path, "bins", fields);
    for (const BinRow<double>& bin : bin_rows(model, data)) {
        std::vector<Cell> row(bin.edges.begin(), bin.edges.end());
        row.emplace_back(bin.count);
        writer->write(row);
    }
    writer->finish();
}

void write_toy_events(const std::filesystem::path& path, const std::deque<SampleModel>& models,
                      const std::vector<SampleData>& samples) {
    std::vector<Field> fields;
    if (models.size() > 1) fields.push_back({"sample", Field::Kind::whole});
    for (const SampleModel& model : models) {
        for (const DataColumn& column : model.columns) {
            if (std::ranges::count(fields, column.name, &Field::name) == 0) fields.push_back({column.name});
        }
    }
    const std::unique_ptr<TableWriter> writer = create_table(path, "events", fields);
    for (std::size_t sample = 0; const SampleData& data : samples) {
        std::vector<Cell> row(fields.size());
        row[0] = static_cast<double>(sample);
        for (const SampleData::Block& block : data.blocks) {
            for (std::size_t event = 0; event < block.events; ++event) {
                for (std::size_t i = 0; const DataColumn& column : models[sample].columns)
                    row[std::ranges::find(fields, column.name, &Field::name) - fields.begin()] =
                        data.at(block, event, i++);
                writer->write(row);
            }
        }
        ++sample;
    }
    writer->finish();
}

}  // namespace

void write_toy(const std::filesystem::path& path, const FitCard& card, const FitSamples& samples,
               const Numbers& truth) {
    for (const SampleModel& model : samples.models) {
        if (model.card.is_binned && (samples.models.size() > 1 || model.axes.size() > 2))
            model.card.density->fail("the only one of its fit, and of one or two observables, to write a binned toy");
    }
    PseudoData toy(card, samples);
    ItemRandom random(card.seed, ItemRandom::Purpose::toys, 0);
    toy.draw(truth, random);
    if (toy.data()[0].binning) return write_toy_bins(path, samples.models[0], toy.data()[0]);
    write_toy_events(path, samples.models, toy.data());
}

ToyExperiments::ToyExperiments(const FitCard& card, const FitSamples& samples, Dispatcher& dispatcher)
    : card_(card), samples_(samples), dispatcher_(dispatcher) {
    dispatcher.define(toys_task, [this](const Bytes& description) {
        return std::make_unique<HostTask>([this, truth = unpack<Numbers>(description)](const Bytes& item) {
            return fit_one(truth, unpack<std::uint64_t>(item));
        });
    });
}

bool ToyExperiments::lead() {
    return dispatcher_.lead(samples_.identity());
}

Bytes ToyExperiments::fit_one(const Numbers& truth, std::uint64_t number) {
    std::unique_ptr<PseudoData> toy;
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
        toy = std::move(idle_.back());
        idle_.pop_back();
    }
    if (!toy) toy = std::make_unique<PseudoData>(card_, samples_);
    ItemRandom random(card_.seed, ItemRandom::Purpose::toys, number);
    toy->draw(truth, random);
    ToyFit fit{.values = truth, .errors = Numbers(truth.size())};
    // A toy's template may be empty where its data are not. That toy has no fit.
    const bool has_templates =
        std::ranges::any_of(samples_.models, [](const auto& each) { return each.uncertain_templates > 0; });
    if (!has_templates || std::isfinite(toy->likelihood().at({truth})[0].value)) {
        const FitResult result = Minimiser(toy->likelihood()).result;
        fit = {result.failure.empty(), result.nll, result.values()};
        std::ranges::transform(result.parameters, std::back_inserter(fit.errors), &FitResult::Parameter::error);
    }
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(toy));
    return pack(fit);
}

ToyStudy ToyExperiments::study(const Numbers& truth, const std::optional<std::filesystem::path>& path,
                               Reporter& reporter) {
    std::vector<Field> fields{{"toy", Field::Kind::whole}, {"valid", Field::Kind::whole}, {"nll"}};
    for (const FitParameter& parameter : card_.parameters) {
        if (!parameter.is_fixed)
            fields.insert(fields.end(), {{parameter.name}, {parameter.name + "_error"}, {parameter.name + "_pull"}});
    }
    fields.push_back({"hemera_toys", Field::Kind::whole});
    const std::unique_ptr<TableWriter> writer = path ? create_table(*path, "toys", fields) : nullptr;
    ToyStudy study{0, std::vector<ToyStudy::Pulls>(truth.size())};
    std::uint64_t started = 0;
    double finished = 0;
    const auto take = [&](const Bytes& bytes) {
        const auto [is_valid, nll, values, errors] = unpack<ToyFit>(bytes);
        study.valid += is_valid ? 1 : 0;
        std::vector<Cell> row{finished++, is_valid ? 1.0 : 0.0, nll};
        for (std::size_t i = 0; i < truth.size(); ++i) {
            if (card_.parameters[i].is_fixed) continue;
            const double pull = is_valid ? (values[i] - truth[i]) / errors[i] : 0;
            row.insert(row.end(), {values[i], is_valid ? Cell(errors[i]) : Cell(), is_valid ? Cell(pull) : Cell()});
            study.pulls[i].mean += pull;
            study.pulls[i].width += pull * pull;
        }
        row.emplace_back(toy_fits_version);
        if (writer) writer->write(row);
        reporter.progress("toys", finished / static_cast<double>(card_.toys));
        return true;
    };
    reporter.progress("toys", 0);
    dispatcher_.run({toys_task, pack(truth),
                     [&] { return started < card_.toys ? std::optional(pack(started++)) : std::nullopt; }, take});
    dispatcher_.dismiss_others();
    if (writer) writer->finish();
    const auto count = static_cast<double>(study.valid);
    for (auto& [mean, width] : study.pulls) {
        mean /= count;
        width = std::sqrt((width - count * mean * mean) / (count - 1));
    }
    return study;
}

}  // namespace hemera
