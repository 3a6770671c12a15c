#pragma once

#include "app/landscape.hpp"
#include "app/problem.hpp"
#include "app/run_loop.hpp"
#include "app/summary.hpp"
#include "app/time_series.hpp"
#include "equipart/allocation/appraisal.hpp"
#include "equipart/io/output_folder.hpp"
#include "equipart/io/plot.hpp"
#include "equipart/io/result_file.hpp"

namespace equipart {

/// All that a run writes. Nothing but its checkpoints appears in the folder before `commit`. Every method is
/// collective.
class Results {
 public:
  /// Claims the folder, so that a bad one fails before the solve. Throws InputError or OutputError.
  explicit Results(Run& run);

  /// Opens result.h5 for the fields of this landscape, which must outlive the results.
  void begin(const Landscape& landscape);

  RunLoop& loop() { return loop_; }

  Summary& summary() { return summary_; }
  /// Adds the cost, the multipliers, what is spent, and the shares of cells on the bounds.
  void summarise(const Appraisal& appraisal, const std::vector<double>& multipliers);

  void append_time(double time) { file_->append_time(time_ = time); }
  /// A dataset of result.h5. One in time on a 1D grid is also drawn, as NAME_in_time.png.
  void store(const Quantity& quantity, const Block<double>& values);
  /// What that picture shows it should come to.
  void set_aim(const Quantity& quantity, const Field& aim);
  Block<double> stored(const Quantity& quantity, std::size_t entry) { return file_->read(quantity, entry); }
  /// NAME.tif, if the grid is georeferenced.
  void export_raster(const Quantity& quantity, const Block<double>& values);
  /// That, and NAME.png.
  void show(const Quantity& quantity, const Block<double>& values);
  /// Stores and shows.
  void add(const Quantity& quantity, const Block<double>& values);
  /// A field's values, with NaN outside the mask.
  Block<double> cells(const Field& field) const;

  bool wants_plots() const;
  /// An image with the grid's axes. In 1D it is drawn as a curve.
  void plot(const std::string& name, const Image& image, const Labels& labels,
            const std::optional<Scale>& colours = {}, const std::vector<Curve>& lines = {});
  void plot(const std::string& name, const std::vector<Chart>& charts);
  /// NAME.png, which rank 0 paints.
  void draw(const std::string& name, const std::function<void(const std::filesystem::path&)>& paint);
  /// Where to write a file that is to be called `name`.
  std::filesystem::path stage(const std::string& name) { return folder_.stage(name); }
  void write_text(const std::string& name, std::string_view text) { folder_.write_text(name, text); }

  /// Gives all files their names, with summary.json last, and reports on the screen.
  ExitCode commit(SolveReport report);

 private:
  void check_directory();
  void back_up_foreign_files(const std::vector<std::string>& replaced) const;

  Run& run_;
  Checkpoints::Interruption interruption_{};  // found on rank 0
  OutputFolder folder_;
  Checkpoints checkpoints_;
  RunLoop loop_;
  std::string member_identity_;  // empty unless the run is a member of a sweep
  const Landscape* landscape_ = nullptr;
  std::optional<ResultFile> file_;
  Summary summary_;
  double time_ = 0;
  std::map<std::string, TimeSeries> series_;
};

/// The datasets that several commands write.
namespace quantities {
inline const Quantity density{.name = "density", .description = "Density of events p", .has_gaps = true};
inline const Quantity resource{.name = "resource", .description = "Resource S", .has_gaps = true};
}  // namespace quantities

}  // namespace equipart
