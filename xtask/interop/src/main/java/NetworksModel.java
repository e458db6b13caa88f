import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.zip.ZipFile;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.api.preprocessor.*;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/** A MultiLayerNetwork or a ComputationGraph behind one face, with its normalizer or null. */
record NetworksModel(Model model, Normalizer<?> normalizer) {
  static JsonNode configuration(File file) throws IOException {
    try (var zip = new ZipFile(file)) {
      return new ObjectMapper().readTree(zip.getInputStream(zip.getEntry("configuration.json")));
    }
  }

  static NetworksModel restore(File file) throws IOException {
    Model model =
        configuration(file).has("confs")
            ? ModelSerializer.restoreMultiLayerNetwork(file, true)
            : ModelSerializer.restoreComputationGraph(file, true);
    Normalizer<?> normalizer = ModelSerializer.restoreNormalizerFromFile(file);
    return new NetworksModel(model, normalizer);
  }

  void save(File file) throws IOException {
    ModelSerializer.writeModel(model, file, true);
    if (normalizer != null) {
      ModelSerializer.addNormalizerToModel(file, normalizer);
    }
  }

  INDArray[] outputs(MultiDataSet batch) {
    MultiDataSet own = NetworksBatch.copy(batch);
    if (model instanceof MultiLayerNetwork network) {
      INDArray mask = own.getFeaturesMaskArray(0);
      return new INDArray[] {network.output(own.getFeatures(0), false, mask, null)};
    }
    return ((ComputationGraph) model).output(false, own.getFeatures(), own.getFeaturesMaskArrays());
  }

  /** Fits the batch several times, and gives the score after each. */
  INDArray fit(MultiDataSet batch, int steps) {
    double[] scores = new double[steps];
    for (int step = 0; step < steps; step++) {
      if (model instanceof MultiLayerNetwork network) {
        network.fit(NetworksBatch.single(NetworksBatch.copy(batch)));
      } else {
        ((ComputationGraph) model).fit(NetworksBatch.copy(batch));
      }
      scores[step] = model.score();
    }
    return Nd4j.createFromArray(scores);
  }

  /** The updater's state, or null if it has none. */
  INDArray updaterState() {
    return model instanceof MultiLayerNetwork network
        ? network.getUpdater().getStateViewArray()
        : ((ComputationGraph) model).getUpdater().getStateViewArray();
  }

  /** Adds the outputs and what the normalizer makes of the batch, keyed by their files' stems. */
  void infer(MultiDataSet batch, Map<String, INDArray> results) {
    INDArray[] outputs = outputs(batch);
    NetworksBatch.name("output", outputs, results);
    INDArray[] reverted = NetworksBatch.copy(outputs);
    MultiDataSet own = NetworksBatch.copy(batch);
    boolean fitsLabels = false;
    if (normalizer instanceof DataNormalization single) {
      single.transform(own.getFeatures(0), own.getFeaturesMaskArray(0));
      fitsLabels = single.isFitLabel();
      if (fitsLabels) {
        single.revertLabels(reverted[0]);
      }
    } else if (normalizer instanceof MultiDataNormalization multi) {
      multi.transform(own);
      fitsLabels =
          multi instanceof AbstractMultiDataSetNormalizer<?> uniform
              ? uniform.isFitLabel()
              : !((MultiNormalizerHybrid) multi).getOutputStats().isEmpty();
      if (fitsLabels) {
        multi.revertLabels(reverted);
      }
    }
    NetworksBatch.name("normalized", normalizer == null ? null : own.getFeatures(), results);
    NetworksBatch.name("reverted", fitsLabels ? reverted : null, results);
  }
}
