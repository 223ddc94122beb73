// The entry point of lib/libhemera_root.so, which implements RootModule.
#include <algorithm>
#include <cstdlib>

#include <TEnv.h>
#include <TH1.h>
#include <TROOT.h>

#include "core/support/system.hpp"
#include "core/support/text.hpp"
#include "io/tables/root_module.hpp"
#include "plugins/root/histogram_writer.hpp"
#include "plugins/root/root_table.hpp"
#include "plugins/root/tree_writer.hpp"

namespace hemera {

namespace {

std::vector<double> edges_of(const TAxis& axis) {
    std::vector<double> edges(axis.GetNbins() + 1, axis.GetXmax());
    for (int bin = 0; bin < axis.GetNbins(); ++bin) edges[bin] = axis.GetBinLowEdge(bin + 1);
    return edges;
}

/// ROOT's interpreter asks the compiler beside it for its headers, and complains if that is not on PATH.
void start_interpreter() {
    const std::string path = environment("PATH");
    setenv("PATH",
           fmt::format("{}:/usr/bin:/bin{}{}", TROOT::GetBinDir().Data(), path.empty() ? "" : ":", path).c_str(), 1);
    ROOT::EnableThreadSafety();
    gROOT->GetInterpreter();
    path.empty() ? unsetenv("PATH") : setenv("PATH", path.c_str(), 1);
}

class Module : public RootModule {
  public:
    Module() {
        capture_root_diagnostics();
        start_interpreter();
        gEnv->SetValue("TFile.Recover", 0);
    }

    std::unique_ptr<TableReader> open_table(const std::filesystem::path& path, const std::string& tree) const override {
        return open_root_table(path, tree);
    }

    Counts read_histogram(const std::filesystem::path& path, const std::string& name, int axes) const override {
        RootFile file(path);
        const auto is_wanted = [&](const StoredObject& object) {
            return object.name == name && object.type.starts_with(fmt::format("TH{}", axes)) &&
                   object.type != "TH2Poly";
        };
        if (std::ranges::none_of(file.objects(), is_wanted)) {
            throw InputError("{}: there is no TH{} '{}'. {} Check the name.", path.string(), axes, excerpt(name),
                             file.list_objects());
        }
        const TH1& stored = file.get<TH1>(name);
        check_bin_count(path, static_cast<double>(stored.GetNbinsX()) * stored.GetNbinsY());
        Counts histogram{{edges_of(*stored.GetXaxis())}, {}, {}};
        histogram.has_variances = stored.GetSumw2N() > 0;
        if (axes == 2) histogram.edges.push_back(edges_of(*stored.GetYaxis()));
        for (int x = 1; x <= stored.GetNbinsX(); ++x) {
            for (int y = 1; y <= stored.GetNbinsY(); ++y) {
                const int bin = stored.GetBin(x, y);
                const double content = histogram.contents.emplace_back(stored.GetBinContent(bin));
                histogram.variances.push_back(stored.GetSumw2N() > 0 ? stored.GetSumw2()->At(bin) : std::abs(content));
            }
        }
        return histogram;
    }

    std::unique_ptr<TableWriter> create_tree(const std::filesystem::path& temporary,
                                             const std::filesystem::path& destination, const std::string& tree,
                                             const std::vector<Field>& fields) const override {
        return create_tree_writer(temporary, destination, tree, fields);
    }

    void write_histograms(const std::filesystem::path& temporary, const std::filesystem::path& destination,
                          const std::vector<RootHistogram>& histograms) const override {
        write_root_histograms(temporary, destination, histograms);
    }
};

}  // namespace

extern "C" const RootModule* hemera_open_root() {
    static const Module module;
    return &module;
}

}  // namespace hemera
