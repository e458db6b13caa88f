import java.io.File;
import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.api.preprocessor.ImagePreProcessingScaler;
import org.nd4j.linalg.dataset.api.preprocessor.MultiNormalizerHybrid;
import org.nd4j.linalg.dataset.api.preprocessor.MultiNormalizerMinMaxScaler;
import org.nd4j.linalg.dataset.api.preprocessor.MultiNormalizerStandardize;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerMinMaxScaler;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerStandardize;
import org.nd4j.linalg.dataset.api.preprocessor.serializer.NormalizerSerializer;
import org.nd4j.linalg.factory.Nd4j;

/** The files that hold several arrays. */
final class Containers {
  private static final INDArray X = Nd4j.createFromArray(new float[][] {{1, 10}, {3, 30}});
  private static final INDArray Y = Nd4j.createFromArray(new float[][] {{4}, {8}});
  private static final INDArray X_MASK = Nd4j.createFromArray(new float[][] {{1}, {0}});
  private static final INDArray Y_MASK = Nd4j.createFromArray(new float[][] {{0}, {1}});

  static void write(File folder) throws Exception {
    DataSet masked = new DataSet(X, Y, X_MASK, Y_MASK);
    masked.setLabelNames(List.of("size"));
    masked.save(new File(folder, "masked.dataset"));
    INDArray[] inputs = {X, Y};
    INDArray[] outputs = {Y};
    new MultiDataSet(inputs, outputs, new INDArray[] {null, X_MASK}, null)
        .save(new File(folder, "masked.multidataset"));

    NormalizerSerializer serializer = NormalizerSerializer.getDefault();
    var standardize = new NormalizerStandardize();
    standardize.fitLabel(true);
    standardize.fit(new DataSet(X, Y));
    serializer.write(standardize, new File(folder, "standardize.normalizer"));
    var minMax = new NormalizerMinMaxScaler(-1, 2);
    minMax.fit(new DataSet(X, Y));
    serializer.write(minMax, new File(folder, "min_max.normalizer"));
    serializer.write(new ImagePreProcessingScaler(-1, 2), new File(folder, "image.normalizer"));

    MultiDataSet multi = new MultiDataSet(inputs, outputs);
    var multiStandardize = new MultiNormalizerStandardize();
    multiStandardize.fit(multi);
    serializer.write(multiStandardize, new File(folder, "multi_standardize.normalizer"));
    var multiMinMax = new MultiNormalizerMinMaxScaler(-1, 2);
    multiMinMax.fitLabel(true);
    multiMinMax.fit(multi);
    serializer.write(multiMinMax, new File(folder, "multi_min_max.normalizer"));
    var hybrid = new MultiNormalizerHybrid().standardizeAllInputs().minMaxScaleOutput(0, -1, 2);
    hybrid.fit(multi);
    serializer.write(hybrid, new File(folder, "hybrid.normalizer"));
  }

  /** Tells whether the data set with masks that nd4rs wrote has the right arrays. */
  static boolean check(File folder) {
    DataSet data = new DataSet();
    data.load(new File(folder, "masked.dataset"));
    return Samples.sameBits(data.getFeatures(), X)
        && Samples.sameBits(data.getLabels(), Y)
        && Samples.sameBits(data.getFeaturesMaskArray(), X_MASK)
        && Samples.sameBits(data.getLabelsMaskArray(), Y_MASK);
  }

  private Containers() {}
}
