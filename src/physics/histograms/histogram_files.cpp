#include "physics/histograms/histogram_files.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "io/tables/root_module.hpp"

namespace hemera {

namespace {

using Json = nlohmann::ordered_json;

constexpr int histogram_file_version = 1;

/// The numbers of the bins. With two axes there is a list for each bin of the first.
Json bins_json(const HistogramDefinition& definition, const std::vector<double>& slots) {
    const HistogramAxis& last = definition.axes.back();
    const auto row = [&](std::size_t number) {
        const auto first = slots.begin() + static_cast<std::ptrdiff_t>(number * last.cells() + 1);
        return std::vector(first, first + static_cast<std::ptrdiff_t>(last.bins()));
    };
    if (definition.axes.size() == 1) return row(0);
    Json rows = Json::array();
    for (std::size_t x = 1; x <= definition.axes[0].bins(); ++x) rows.push_back(row(x));
    return rows;
}

Json flow_json(const HistogramDefinition& definition, const std::vector<double>& slots) {
    Json list = Json::array();
    for (std::size_t cell = 0; cell < definition.cells(); ++cell) {
        if (definition.is_flow(cell)) list.push_back(slots[cell]);
    }
    return list;
}

Json contents_json(const HistogramDefinition& definition, const Histogram::Contents& contents) {
    std::vector<double> errors = contents.variances;
    for (double& error : errors) error = std::sqrt(error);
    return {{"values", bins_json(definition, contents.values)},
            {"errors", bins_json(definition, errors)},
            {"flow", {{"values", flow_json(definition, contents.values)}, {"errors", flow_json(definition, errors)}}}};
}

std::vector<RootHistogram> for_root(const HistogramSet& set) {
    std::vector<RootHistogram> all;
    for (const auto& [definition, by_weight] : set.histograms) {
        for (std::size_t weight = 0; weight < by_weight.size(); ++weight) {
            RootHistogram& own = all.emplace_back();
            if (weight > 0) own.folder = "weight-" + set.weights[weight - 1].id;
            std::ranges::replace_if(
                own.folder, [](char sign) { return sign == '/' || sign == ':' || sign == ';'; }, '_');
            own.name = definition.name;
            own.title = definition.select ? definition.select->text : "";
            for (const HistogramAxis& axis : definition.axes) {
                own.labels.push_back(axis.formula.text);
                own.counts.edges.push_back(axis.edges);
            }
            own.labels.push_back(set.unit);
            own.counts.contents = by_weight[weight].values;
            own.counts.variances = by_weight[weight].variances;
        }
    }
    return all;
}

}  // namespace

std::string histograms_json(const HistogramSet& set) {
    Json all = Json::object();
    for (const Histogram& histogram : set.histograms) {
        const HistogramDefinition& definition = histogram.definition;
        Json& json = all[definition.name];
        for (const auto& [formula, edges, is_logarithmic] : definition.axes)
            json["axes"].push_back({{"formula", formula.text}, {"edges", edges}, {"log", is_logarithmic}});
        json["select"] = definition.select ? definition.select->text : "";
        json["unit"] = set.unit;
        json.update(contents_json(definition, histogram.by_weight[0]));
        if (const std::optional<HistogramSet::Band> band = set.scale_band(histogram))
            json["scale_band"] = {{"low", bins_json(definition, band->low)},
                                  {"high", bins_json(definition, band->high)}};
        for (std::size_t weight = 0; weight < set.weights.size(); ++weight)
            json["weights"][set.weights[weight].id] = contents_json(definition, histogram.by_weight[1 + weight]);
    }
    return all.dump(-1, ' ', true, Json::error_handler_t::replace);
}

void require_histogram_file(const std::filesystem::path& path) {
    const std::filesystem::path ending = path.extension();
    if (ending != ".root" && ending != ".yoda" && ending != ".json")
        throw InputError("{}: the name does not tell the histograms' format. End it in .root, .yoda or .json.",
                         path.string());
    require_writable(path);
    if (ending == ".root") root_module(path);
}

void write_histograms(const HistogramSet& set, const std::filesystem::path& path) {
    PendingFile file(path);
    if (path.extension() == ".root") {
        // ROOT insists on making its file itself.
        const ScratchFolder folder(scratch_folder_for(path));
        const std::filesystem::path scratch = folder.path() / "histograms.root";
        root_module(path).write_histograms(scratch, path, for_root(set));
        file.write(bytes_of(scratch));
    } else if (path.extension() == ".yoda") {
        file.write(histograms_yoda(set));
    } else {
        file.write(fmt::format("{{\"version\":{},\"histograms\":{}}}\n", histogram_file_version, histograms_json(set)));
    }
    file.commit();
}

}  // namespace hemera
