import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;

/** The arrays of a case's folder, keyed by their files' stems. */
final class NetworksBatch {
  static Map<String, INDArray> read(File folder) {
    Map<String, INDArray> arrays = new TreeMap<>();
    for (File file : folder.listFiles((parent, name) -> name.endsWith(".npy"))) {
      arrays.put(file.getName().replace(".npy", ""), Nd4j.createFromNpyFile(file));
    }
    return arrays;
  }

  static void write(Map<String, INDArray> arrays, File folder) throws IOException {
    for (var array : arrays.entrySet()) {
      Nd4j.writeAsNumpy(array.getValue().dup('c'), new File(folder, array.getKey() + ".npy"));
    }
  }

  static void name(String stem, INDArray[] list, Map<String, INDArray> arrays) {
    for (int index = 0; list != null && index < list.length; index++) {
      arrays.put(stem + index, list[index]);
    }
  }

  static MultiDataSet of(Map<String, INDArray> arrays) {
    INDArray[] labels = list(arrays, "labels", "labels");
    return new MultiDataSet(
        list(arrays, "input", "input"), labels == null ? new INDArray[0] : labels,
        list(arrays, "mask", "input"), list(arrays, "label_mask", "labels"));
  }

  /** DL4J may write to a batch, and its own copy fails when only some inputs have a mask. */
  static MultiDataSet copy(MultiDataSet batch) {
    return new MultiDataSet(copy(batch.getFeatures()), copy(batch.getLabels()),
        copy(batch.getFeaturesMaskArrays()), copy(batch.getLabelsMaskArrays()));
  }

  static INDArray[] copy(INDArray[] list) {
    return list == null
        ? null
        : Arrays.stream(list).map(array -> array == null ? null : array.dup()).toArray(INDArray[]::new);
  }

  /** The batch of a network with one input and one output. */
  static DataSet single(MultiDataSet batch) {
    return new DataSet(batch.getFeatures(0), batch.getLabels(0),
        batch.getFeaturesMaskArray(0), batch.getLabelsMaskArray(0));
  }

  /** One array or null for each array named {@code counted}; null if there are none at all. */
  private static INDArray[] list(Map<String, INDArray> arrays, String stem, String counted) {
    if (arrays.keySet().stream().noneMatch(name -> name.startsWith(stem))) {
      return null;
    }
    return IntStream.iterate(0, index -> arrays.containsKey(counted + index), index -> index + 1)
        .mapToObj(index -> arrays.get(stem + index))
        .toArray(INDArray[]::new);
  }

  private NetworksBatch() {}
}
