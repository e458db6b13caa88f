import static org.nd4j.linalg.activations.Activation.*;

import java.util.*;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.*;
import org.deeplearning4j.nn.conf.graph.GraphVertex;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.*;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.api.preprocessor.*;
import org.nd4j.linalg.lossfunctions.impl.LossMixtureDensity;

/** One network and its batch, as a recipe describes them. */
final class NetworksPlan extends NetworksDice {
  enum Mask { NONE, RAGGED, GAPS }

  enum LabelMask { NONE, EXAMPLE, STEP, OUTPUT, AS_FEATURES }

  private record Node(
      String name, Layer layer, GraphVertex vertex, InputPreProcessor before, String[] from) {}

  private record Head(String name, Objective objective) {}

  final NeuralNetConfiguration.Builder settings = new NeuralNetConfiguration.Builder();
  final Map<String, INDArray> arrays = new TreeMap<>();
  final int batch = between(3, 5);
  int time = between(6, 8);
  boolean isGraph = oneIn(2);
  boolean infersTypes = true;
  boolean isChannelsLast;
  boolean trains = true;
  int warmUpSteps = oneIn(3) ? between(1, 2) : 0;
  int penalties = oneIn(3) ? between(1, 63) : 0;
  int epoch;
  int truncation;
  Mask mask = Mask.NONE;
  LabelMask labelMask = LabelMask.NONE;
  /** The next head's objective; null draws a common one. */
  Objective objective;
  Normalizer<?> normalizer;
  /** The name of the latest input, layer or vertex. */
  String last;

  private final List<String> inputs = new ArrayList<>();
  private final List<InputType> inputTypes = new ArrayList<>();
  private final List<Node> nodes = new ArrayList<>();
  private final List<Head> heads = new ArrayList<>();
  private InputPreProcessor pending;
  private int variant;

  NetworksPlan(long seed, int variant) {
    super(seed);
    this.variant = variant;
    settings.seed(seed).updater(updater()).activation(any(TANH, TANH, SOFTSIGN, SIGMOID, ELU));
    if (oneIn(5)) {
      settings.biasUpdater(updater());
    }
  }

  /** Picks by the next digit of the variant's number, so that variants run through the options. */
  <T> T each(List<T> options) {
    T option = options.get(variant % options.size());
    variant /= options.size();
    return option;
  }

  boolean both() {
    return each(List.of(false, true));
  }

  RNNFormat rnnFormat() {
    return isChannelsLast ? RNNFormat.NWC : RNNFormat.NCW;
  }

  CNN2DFormat imageFormat() {
    return isChannelsLast ? CNN2DFormat.NHWC : CNN2DFormat.NCHW;
  }

  Convolution3D.DataFormat volumeFormat() {
    return isChannelsLast ? Convolution3D.DataFormat.NDHWC : Convolution3D.DataFormat.NCDHW;
  }

  NetworksPlan input(InputType inputType, INDArray values) {
    arrays.put("input" + inputs.size(), values);
    last = "in" + inputs.size();
    inputs.add(last);
    inputTypes.add(inputType);
    return this;
  }

  private NetworksPlan input(InputType inputType) {
    long[] shape = inputType.getShape(true);
    shape[0] = batch;
    return input(inputType, uniform(-1.5, 1.5, shape));
  }

  NetworksPlan vector(int size) {
    return input(InputType.feedForward(size));
  }

  NetworksPlan sequence(int size) {
    return input(InputType.recurrent(size, time, rnnFormat())).masked();
  }

  NetworksPlan image(int height, int width, int channels) {
    return input(InputType.convolutional(height, width, channels, imageFormat()));
  }

  NetworksPlan volume(int depth, int height, int width) {
    long[] shape =
        isChannelsLast
            ? new long[] {batch, depth, height, width, 2}
            : new long[] {batch, 2, depth, height, width};
    var inputType = InputType.convolutional3D(volumeFormat(), depth, height, width, 2);
    return input(inputType, uniform(-1.5, 1.5, shape));
  }

  /** Gives the latest input the plan's kind of mask. */
  NetworksPlan masked() {
    if (mask != Mask.NONE) {
      arrays.put("mask" + (inputs.size() - 1), stepMask(batch, time, mask == Mask.GAPS));
    }
    return this;
  }

  NetworksPlan from(String name) {
    last = name;
    return this;
  }

  NetworksPlan through(InputPreProcessor preprocessor) {
    pending = preprocessor;
    return this;
  }

  NetworksPlan add(Layer.Builder<?> layer) {
    return add(layer.<Layer>build());
  }

  NetworksPlan add(Layer layer) {
    return node(layer, null, last);
  }

  /** Adds a vertex of the named inputs, or else of the latest node. */
  NetworksPlan add(GraphVertex vertex, String... from) {
    isGraph = true;
    return node(null, vertex, from.length == 0 ? new String[] {last} : from);
  }

  private NetworksPlan node(Layer layer, GraphVertex vertex, String... from) {
    // The letter keeps the order of names apart from that of the graph.
    last = (char) between('a', 'z') + "_" + nodes.size();
    nodes.add(new Node(last, layer, vertex, pending, from));
    pending = null;
    return this;
  }

  NetworksPlan dense(int size) {
    return add(new DenseLayer.Builder().nOut(size));
  }

  NetworksPlan head(BaseOutputLayer.Builder<?> layer) {
    Objective chosen = objective == null ? objectives(null).get(between(0, 4)) : objective;
    layer.lossFunction(chosen.loss());
    layer.activation(chosen.activation());
    heads.add(new Head(add(layer).last, chosen));
    return this;
  }

  /** Adds an output whose labels are drawn only to have some. */
  NetworksPlan unlabelled(Layer layer) {
    heads.add(new Head(add(layer).last, objectives(null).get(0)));
    return this;
  }

  NetworksPlan output() {
    return head(new OutputLayer.Builder().nOut(3));
  }

  NetworksPlan rnnOutput() {
    return head(new RnnOutputLayer.Builder().dataFormat(rnnFormat()).nOut(3));
  }

  /** Builds the network, and completes {@code arrays} with labels. */
  NetworksModel build() {
    penalise(settings.dataType(type), penalties);
    Model model = isGraph || inputs.size() > 1 || heads.size() > 1 ? graph() : list();
    model.params().assign(uniform(-0.7, 0.7, model.params().shape()));
    new TreeMap<>(model.paramTable()).forEach(
        (name, parameter) -> {
          if (name.matches(".*_(var|gamma|g)")) {
            parameter.assign(uniform(0.5, 1.5, parameter.shape()));
          } else if (name.endsWith("_log10stdev") || parameter.rank() > 3) {
            parameter.muli(0.4);
          }
        });
    var network = new NetworksModel(model, normalizer);
    INDArray[] outputs = network.outputs(NetworksBatch.of(arrays));
    for (int index = 0; index < outputs.length; index++) {
      label(index, outputs[index].shape());
    }
    MultiDataSet data = NetworksBatch.copy(NetworksBatch.of(arrays));
    if (normalizer instanceof DataNormalization single) {
      single.fit(NetworksBatch.single(data));
    } else if (normalizer instanceof MultiDataNormalization multi) {
      multi.fit(data);
    }
    return network;
  }

  private void label(int index, long[] shape) {
    int classAxis = isChannelsLast ? shape.length - 1 : 1;
    Objective chosen = heads.get(index).objective();
    long[] labelShape = shape.clone();
    if (chosen.loss() instanceof LossMixtureDensity mixture) {
      labelShape[classAxis] = mixture.getLabelWidth();
    }
    arrays.put("labels" + index, labels(chosen.labels(), labelShape, classAxis));
    INDArray kept =
        switch (labelMask) {
          case NONE -> null;
          case EXAMPLE -> fill(() -> 1, batch, 1).putScalar(between(0, batch - 1), 0);
          case STEP -> stepMask(batch, shape[isChannelsLast ? 1 : 2], oneIn(2));
          case AS_FEATURES -> arrays.get("mask0");
          case OUTPUT -> fill(() -> any(0, 1, 1), shape);
        };
    if (kept != null) {
      arrays.put("label_mask" + index, kept);
    }
  }

  private Model list() {
    var builder = settings.list();
    for (int index = 0; index < nodes.size(); index++) {
      builder.layer(index, nodes.get(index).layer());
      if (nodes.get(index).before() != null) {
        builder.inputPreProcessor(index, nodes.get(index).before());
      }
    }
    if (infersTypes) {
      builder.setInputType(inputTypes.get(0));
    }
    if (truncation > 0) {
      builder.backpropType(BackpropType.TruncatedBPTT).tBPTTLength(truncation);
    }
    var network = new MultiLayerNetwork(builder.build());
    network.init();
    network.setEpochCount(epoch);
    return network;
  }

  private Model graph() {
    var builder = settings.graphBuilder().addInputs(inputs);
    for (Node node : nodes) {
      if (node.layer() == null) {
        builder.addVertex(node.name(), node.vertex(), node.from());
      } else {
        builder.addLayer(node.name(), node.layer(), node.before(), node.from());
      }
    }
    builder.setOutputs(heads.stream().map(Head::name).toArray(String[]::new));
    if (infersTypes) {
      builder.setInputTypes(inputTypes.toArray(InputType[]::new));
    }
    if (truncation > 0) {
      builder.backpropType(BackpropType.TruncatedBPTT).tBPTTLength(truncation);
    }
    var graph = new ComputationGraph(builder.build());
    graph.init();
    graph.getConfiguration().setEpochCount(epoch);
    return graph;
  }
}
