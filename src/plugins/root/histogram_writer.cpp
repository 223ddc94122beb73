#include "plugins/root/histogram_writer.hpp"

#include <TFile.h>
#include <TH1D.h>
#include <TH2D.h>
#include <fmt/format.h>

#include "plugins/root/descriptor.hpp"
#include "plugins/root/diagnostics.hpp"

namespace hemera {

namespace {

std::unique_ptr<TH1> as_root_object(const RootHistogram& given) {
    const TDirectory::TContext in_no_folder(nullptr);
    const std::vector<std::vector<double>>& edges = given.counts.edges;
    const auto bins = [&](std::size_t axis) { return static_cast<int>(edges[axis].size()) - 1; };
    std::unique_ptr<TH1> made;
    if (edges.size() == 1) {
        made = std::make_unique<TH1D>(given.name.c_str(), given.title.c_str(), bins(0), edges[0].data());
    } else {
        made = std::make_unique<TH2D>(given.name.c_str(), given.title.c_str(), bins(0), edges[0].data(), bins(1),
                                      edges[1].data());
        made->SetZTitle(given.labels[2].c_str());
    }
    made->SetXTitle(given.labels[0].c_str());
    made->SetYTitle(given.labels[1].c_str());
    made->Sumw2();
    std::size_t cell = 0;
    for (int x = 0; x < bins(0) + 2; ++x) {
        for (int y = 0; y < (edges.size() == 1 ? 1 : bins(1) + 2); ++y, ++cell) {
            made->SetBinContent(made->GetBin(x, y), given.counts.contents[cell]);
            made->GetSumw2()->SetAt(given.counts.variances[cell], made->GetBin(x, y));
        }
    }
    made->ResetStats();
    return made;
}

}  // namespace

void write_root_histograms(const std::filesystem::path& temporary, const std::filesystem::path& destination,
                           const std::vector<RootHistogram>& histograms) {
    take_root_error();
    const Descriptor parent(std::filesystem::absolute(temporary).parent_path());
    const TDirectory::TContext keep_current_folder;
    TFile file((parent.name() + "/" + temporary.filename().string()).c_str(), "RECREATE");
    bool has_succeeded = !file.IsZombie();
    for (const RootHistogram& histogram : histograms) {
        if (!has_succeeded) break;
        TDirectory* const folder = histogram.folder.empty()
                                       ? &file
                                       : file.mkdir(histogram.folder.c_str(), "", /*returnExistingDirectory=*/true);
        has_succeeded = folder != nullptr && folder->WriteTObject(as_root_object(histogram).get()) > 0;
    }
    file.Close();
    if (!take_root_error().empty() || !has_succeeded || file.TestBit(TFile::kWriteError))
        throw std::runtime_error(
            fmt::format("writing {} failed. Make room on the disk, or raise the quota or the limit on a file's size "
                        "(ulimit -f).",
                        destination.string()));
}

}  // namespace hemera
