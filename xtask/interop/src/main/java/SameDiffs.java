import java.io.File;
import java.util.Map;
import java.util.function.Consumer;
import org.nd4j.linalg.api.buffer.DataType;

/** Saves seeded SameDiff graphs, each with its inputs and what SameDiff makes of them. */
final class SameDiffs {
  private static final Map<String, Consumer<SameDiffsGraph>> FAMILIES =
      Map.ofEntries(
          Map.entry("elementwise", SameDiffsMaths::elementwise),
          Map.entry("reductions", SameDiffsMaths::reductions),
          Map.entry("products", SameDiffsMaths::products),
          Map.entry("shapes", SameDiffsMaths::shapes),
          Map.entry("indexing", SameDiffsMaths::indexing),
          Map.entry("layers", SameDiffsNetworks::layers),
          Map.entry("convolutions", SameDiffsNetworks::convolutions),
          Map.entry("images", SameDiffsNetworks::images),
          Map.entry("losses", SameDiffsNetworks::losses),
          Map.entry("perceptron", SameDiffsNetworks::perceptron),
          Map.entry("convnet", SameDiffsNetworks::convnet),
          Map.entry("transformer", SameDiffsNetworks::transformer),
          Map.entry("dropout", SameDiffsNetworks::dropout),
          Map.entry("refused", SameDiffsNetworks::refused));

  /** Writes FAMILY-SEED.npz to a folder. Even seeds use doubles, odd ones floats. */
  public static void main(String[] args) throws Exception {
    File folder = new File(args[0]);
    folder.mkdirs();
    for (int seed = 0; seed < 4; seed++) {
      for (var family : FAMILIES.entrySet()) {
        var graph = new SameDiffsGraph(seed, seed % 2 == 0 ? DataType.DOUBLE : DataType.FLOAT);
        family.getValue().accept(graph);
        graph.save(new File(folder, family.getKey() + "-" + seed + ".npz"));
      }
    }
  }

  private SameDiffs() {}
}
