import java.io.File;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipFile;
import onnx.Onnx;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;

/** The networks that DL4J can express. It has no layer normalisation for a transformer block. */
final class Networks {
  /** As in {@code ../../src/training.rs}. */
  private static final double RATE = 1e-4;
  private static final int CLASSES = 10;
  /** Our names for DL4J's parameters. */
  private static final Map<String, String> PARTS = Map.of("W", "weight", "RW", "recurrent", "b", "bias");

  /** Returns the operation on {@code x}, with the weights in the file named {@code stem}, or null. */
  static Operations.Operation of(String name, INDArray[] x, String stem) throws IOException {
    return switch (name) {
      case "infer" -> inference(x[0].rank() == 4 ? lenet() : dense(64, 32), x[0], stem + ".onnx");
      case "train_dense" -> training(dense(784, 256), x[0], x[1], stem + ".npz");
      case "train_lenet" -> training(lenet(), x[0], x[1], stem + ".npz");
      // Its LSTM is fastest on time steps that are each contiguous.
      case "train_lstm" -> training(lstm(), x[0].permute(0, 2, 1).dup('f'), x[1], stem + ".npz");
      default -> null;
    };
  }

  private static MultiLayerNetwork dense(int inputs, int units) {
    return classifier(InputType.feedForward(inputs), hidden(units));
  }

  private static MultiLayerNetwork lenet() {
    var input = InputType.convolutional(28, 28, 1);
    return classifier(input, conv("conv1", 20), pool(), conv("conv2", 50), pool(), hidden(500));
  }

  private static MultiLayerNetwork lstm() {
    var layer = new LSTM.Builder().name("lstm").nOut(128).activation(Activation.TANH).build();
    return classifier(InputType.recurrent(128), new LastTimeStep(layer));
  }

  private static Layer hidden(int units) {
    return new DenseLayer.Builder().name("hidden").nOut(units).activation(Activation.RELU).build();
  }

  private static Layer conv(String name, int filters) {
    return new ConvolutionLayer.Builder(5, 5).name(name).nOut(filters).activation(Activation.RELU).build();
  }

  private static Layer pool() {
    return new SubsamplingLayer.Builder(SubsamplingLayer.PoolingType.MAX).kernelSize(2, 2).stride(2, 2).build();
  }

  /** Returns the layers and a softmax, with DL4J's default workspaces. */
  private static MultiLayerNetwork classifier(InputType input, Layer... layers) {
    var list = new NeuralNetConfiguration.Builder().updater(new Adam(RATE)).list();
    for (Layer layer : layers) {
      list.layer(layer);
    }
    list.layer(new OutputLayer.Builder().name("logits").nOut(CLASSES).activation(Activation.SOFTMAX).build());
    var network = new MultiLayerNetwork(list.setInputType(input).build());
    network.init();
    return network;
  }

  /** Returns views of the parameters, by our names. */
  private static TreeMap<String, INDArray> parameters(MultiLayerNetwork network) {
    var named = new TreeMap<String, INDArray>();
    for (var layer : network.getLayers()) {
      String name = layer.conf().getLayer().getLayerName();
      if (layer.numParams() > 0) {
        layer.paramTable().forEach((key, view) -> named.put(name + "." + PARTS.get(key), view));
      }
    }
    return named;
  }

  /** Takes a weight and a bias for each layer from the model's constants, unless it is another network. */
  private static Operations.Operation inference(MultiLayerNetwork network, INDArray x, String path)
      throws IOException {
    var constants = Onnx.ModelProto.parseFrom(Files.readAllBytes(Path.of(path))).getGraph().getInitializerList();
    if (constants.size() != parameters(network).size()) {
      return null;
    }
    var rest = constants.iterator();
    for (var layer : network.getLayers()) {
      for (String key : layer.numParams() > 0 ? List.of("W", "b") : List.<String>of()) {
        INDArray view = layer.getParam(key), value = array(rest.next());
        view.assign(value.rank() == 2 ? value.transpose() : value.reshape(view.shape()));
      }
    }
    return () -> new INDArray[] {network.output(x)};
  }

  private static INDArray array(Onnx.TensorProto tensor) {
    var raw = tensor.getRawData().asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
    float[] elements = new float[raw.remaining()];
    raw.get(elements);
    return Nd4j.createFromArray(elements).reshape(tensor.getDimsList().stream().mapToLong(n -> n).toArray());
  }

  private static Operations.Operation training(
      MultiLayerNetwork network, INDArray x, INDArray classes, String path) throws IOException {
    var parameters = parameters(network);
    try (var weights = new ZipFile(new File(path))) {
      for (var parameter : parameters.entrySet()) {
        byte[] npy = weights.getInputStream(weights.getEntry(parameter.getKey() + ".npy")).readAllBytes();
        INDArray view = parameter.getValue();
        view.assign(Nd4j.createNpyFromByteArray(npy).reshape(view.shape()));
      }
    }
    INDArray labels = Nd4j.zeros(DataType.FLOAT, classes.length(), CLASSES);
    for (long i = 0; i < classes.length(); i++) {
      labels.putScalar(i, classes.getLong(i), 1);
    }
    var batch = new DataSet(x, labels);
    return new Operations.Operation() {
      @Override
      public INDArray[] call() {
        network.fit(batch);
        return new INDArray[0];
      }

      @Override
      public INDArray[] results() {
        call();
        var results = new ArrayList<>(List.of(Nd4j.createFromArray((float) network.score())));
        results.addAll(parameters.values());
        return results.toArray(INDArray[]::new);
      }
    };
  }

  private Networks() {}
}
