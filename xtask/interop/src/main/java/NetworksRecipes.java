import static org.deeplearning4j.nn.conf.ConvolutionMode.*;
import static org.deeplearning4j.nn.conf.layers.PoolingType.*;
import static org.nd4j.linalg.activations.Activation.*;

import java.util.*;
import java.util.function.Consumer;
import java.util.function.Function;
import org.deeplearning4j.nn.conf.*;
import org.deeplearning4j.nn.conf.graph.*;
import org.deeplearning4j.nn.conf.graph.rnn.*;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.*;
import org.deeplearning4j.nn.conf.layers.convolutional.*;
import org.deeplearning4j.nn.conf.layers.misc.*;
import org.deeplearning4j.nn.conf.layers.recurrent.*;
import org.deeplearning4j.nn.conf.layers.util.*;
import org.deeplearning4j.nn.conf.layers.variational.*;
import org.deeplearning4j.nn.conf.preprocessor.*;
import org.deeplearning4j.nn.conf.layers.objdetect.Yolo2OutputLayer;
import org.deeplearning4j.preprocessors.*;
import org.nd4j.linalg.activations.impl.*;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.dataset.api.preprocessor.*;
import org.nd4j.linalg.learning.config.*;
import org.nd4j.linalg.lossfunctions.impl.*;
import org.nd4j.linalg.schedule.*;

/** The table of networks. Each entry's variants run through its {@code each} and {@code both}. */
final class NetworksRecipes {
  record Recipe(String name, int variants, Consumer<NetworksPlan> steps) {}

  static final List<Recipe> ALL = new ArrayList<>();

  private static final List<NetworksPlan.Mask> MASKS = List.of(NetworksPlan.Mask.values());
  private static final List<ConvolutionMode> MODES = List.of(Truncate, Same, Strict);
  private static final List<PoolingType> POOLS = List.of(MAX, AVG, PNORM, SUM);
  private static final List<Integer> CELLS = List.of(0, 1, 2, 3);

  static {
    feedForward();
    training();
    jointLosses();
    convolutions();
    sequences();
    preprocessors();
    vertices();
  }

  private static void recipe(String name, int variants, Consumer<NetworksPlan> steps) {
    ALL.add(new Recipe(name, variants, steps));
  }

  private static void feedForward() {
    recipe("dense", 4, p -> p.vector(4)
        .add(new DenseLayer.Builder().nOut(5).hasBias(p.both()).hasLayerNorm(p.both()))
        .head(new OutputLayer.Builder().nOut(3).hasBias(p.oneIn(2))));
    recipe("activation", NetworksDice.ACTIVATIONS.size(), p -> {
      var activation = p.each(NetworksDice.ACTIVATIONS);
      // DL4J's derivative of ELU ignores alpha, and that of precise GELU is inexact.
      p.trains = !(activation instanceof ActivationELU elu && elu.getAlpha() != 1)
          && !(activation instanceof ActivationGELU gelu && gelu.isPrecise());
      if (p.oneIn(2)) {
        p.vector(4).add(new DenseLayer.Builder().nOut(6).activation(activation)).output();
      } else {
        p.vector(4).add(new DenseLayer.Builder().nOut(6).activation(IDENTITY))
            .add(new ActivationLayer(activation)).output();
      }
    });
    recipe("loss-layer", 2, p -> p.vector(4).dense(3).head(new LossLayer.Builder()));
    recipe("dropout", 2, p -> {
      p.trains = false; // Training is random.
      p.vector(4).add(new DenseLayer.Builder().nOut(5).dropOut(0.8)).add(new DropoutLayer(0.6)).output();
    });
    recipe("embedding", 4, p -> declared(p)
        .input(InputType.feedForward(1), p.fill(() -> p.between(0, 5), p.batch, 1))
        .add(new EmbeddingLayer.Builder().nIn(6).nOut(4).hasBias(p.both()))
        .head(new OutputLayer.Builder().nIn(4).nOut(3)));
    recipe("batch-norm", 8, p -> {
      var norm = new BatchNormalization.Builder().useLogStd(p.both()).decay(p.real(0.5, 0.95)).eps(p.any(1e-5, 1e-2));
      if (p.both()) {
        norm.lockGammaBeta(true).gamma(p.real(0.5, 1.5)).beta(p.real(-0.5, 0.5));
      }
      p.isChannelsLast = p.oneIn(2);
      (p.both() ? image(p, 4, 2) : p.vector(3).dense(4)).add(norm).output();
    });
    recipe("prelu", 4, p -> {
      long[] shared = p.each(List.of(new long[0], new long[] {1}, new long[] {2, 3}, new long[] {3}));
      if (shared.length == 0) {
        p.vector(3).dense(4).add(new PReLULayer.Builder().inputShape(4)).output();
      } else {
        image(p, 4, 3).add(new PReLULayer.Builder().inputShape(3, 4, 3).sharedAxes(shared)).output();
      }
    });
    recipe("multiplication", 2, p ->
        p.vector(3).dense(4).add(new ElementWiseMultiplicationLayer.Builder().nIn(4).nOut(4)).output());
    recipe("autoencoder", 2, p ->
        p.vector(3).dense(5).add(new AutoEncoder.Builder().nOut(4).corruptionLevel(0)).output());
    recipe("variational", 4, p -> p.vector(4)
        .add(new VariationalAutoencoder.Builder().nOut(3).pzxActivationFunction(p.any(IDENTITY, TANH))
            .encoderLayerSizes(p.several(p.between(1, 2), 2, 5)).decoderLayerSizes(p.several(p.between(1, 2), 2, 5))
            .reconstructionDistribution(
                p.both() ? new GaussianReconstructionDistribution() : new BernoulliReconstructionDistribution()))
        .output());
    recipe("center-loss", 2, p -> {
      p.trains = false; // Its centres move by a rule of their own.
      p.vector(3).dense(4).head(new CenterLossOutputLayer.Builder().nOut(3));
    });
    recipe("frozen", 4, p -> {
      p.penalties = 0; // DL4J's penalties move a FrozenLayerWithBackprop.
      Layer inner = new DenseLayer.Builder().nOut(4).build();
      (p.both() ? p.vector(3).dense(5).add(new FrozenLayerWithBackprop(inner))
          : p.vector(3).add(new FrozenLayer(inner))).dense(3).output();
    });
    recipe("float", 6, p -> {
      p.type = DataType.FLOAT;
      p.each(List.<Runnable>of(() -> p.vector(4).dense(5).output(), () -> image(p, 4, 3).output(),
          () -> p.sequence(3).add(cell(p, 1)).rnnOutput())).run();
    });
    recipe("normalizer", 8, p -> {
      DataNormalization normalizer = p.both() ? new NormalizerMinMaxScaler(-1, 2) : new NormalizerStandardize();
      normalizer.fitLabel(p.both());
      p.normalizer = normalizer;
      p.objective = p.objectives(null).get(2);
      p.each(List.<Runnable>of(() -> p.vector(4).dense(5).output(),
          () -> p.sequence(3).add(cell(p, 1)).rnnOutput())).run();
    });
    recipe("image-normalizer", 2, p -> {
      p.normalizer = p.both() ? new NormalizerStandardize() : new ImagePreProcessingScaler(-1, 2);
      image(p, 4, 3).output();
    });
    recipe("multi-normalizer", 5, p -> {
      p.normalizer = p.each(List.of(new MultiNormalizerStandardize(), new MultiNormalizerMinMaxScaler(-1, 2),
          new MultiNormalizerHybrid().standardizeAllInputs().minMaxScaleInput(1, -1, 2).standardizeAllOutputs()));
      if (p.normalizer instanceof AbstractMultiDataSetNormalizer<?> uniform) {
        uniform.fitLabel(p.both());
      }
      p.objective = p.objectives(null).get(2);
      String joined = p.add(new MergeVertex(), p.vector(3).last, p.vector(2).last).dense(4).last;
      p.output().from(joined).output();
    });
  }

  private static void training() {
    recipe("loss", 17, p -> {
      p.objective = p.each(p.objectives(null));
      p.vector(4).dense(5).output();
    });
    recipe("weighted-loss", 10, p -> {
      p.objective = p.each(p.objectives(p.fill(() -> p.between(2, 16) / 8.0, 1, 3)));
      p.vector(4).dense(5).output();
    });
    recipe("example-mask", 6, p -> {
      p.labelMask = NetworksPlan.LabelMask.EXAMPLE;
      p.objective = p.objectives(null).get(p.between(0, 15));
      p.vector(4).dense(5).output();
    });
    recipe("step-mask", 8, p -> {
      p.labelMask = NetworksPlan.LabelMask.STEP;
      p.isChannelsLast = p.both();
      p.mask = p.each(MASKS);
      p.objective = p.objectives(null).get(p.between(0, 15));
      p.sequence(3).add(cell(p, p.between(0, 2))).rnnOutput();
    });
    recipe("output-mask", 4, p -> {
      // DL4J refuses these masks with softmax.
      p.labelMask = NetworksPlan.LabelMask.OUTPUT;
      p.objective = p.objectives(null).get(p.between(2, 8));
      p.each(List.<Runnable>of(() -> p.vector(4).dense(5).output(),
          () -> p.sequence(3).add(cell(p, 1)).rnnOutput())).run();
    });
    recipe("updater", 20, p -> {
      p.settings.updater(p.each(p.updaters()));
      p.warmUpSteps = p.both() ? p.between(1, 2) : 0;
      p.vector(4).dense(5).output();
    });
    recipe("layer-updaters", 4, p -> p.vector(3).dense(4)
        .add(new DenseLayer.Builder().nOut(3).updater(p.updater()).l2(0.05))
        .add(new DenseLayer.Builder().nOut(4).biasUpdater(p.updater())).dense(3).output());
    recipe("schedule", 12, p -> {
      ScheduleType unit = p.both() ? ScheduleType.EPOCH : ScheduleType.ITERATION;
      IUpdater updater = p.updaters().get(p.between(0, 7));
      updater.setLrAndSchedule(Double.NaN, p.each(p.schedules(unit)));
      p.settings.updater(updater);
      p.epoch = p.between(1, 4);
      p.vector(4).dense(5).output();
    });
    recipe("momentum-schedule", 1, p -> {
      p.settings.updater(new Nesterovs(0.05, new ExponentialSchedule(ScheduleType.ITERATION, 0.9, 0.8)));
      p.trains = false; // We have no schedule of momentum, and refuse to resume.
      p.vector(4).dense(5).output();
    });
    recipe("penalty", 10, p -> {
      p.penalties = p.each(List.of(1, 2, 8, 16, 27, 36, 36, 36, 45, 45));
      p.vector(4).dense(5).output();
    });
    recipe("clipping", 10, p -> {
      p.settings.gradientNormalization(p.each(List.of(GradientNormalization.values()).subList(1, 6)))
          .gradientNormalizationThreshold(p.real(0.05, 0.3)).updater(new Nesterovs(0.1, 0.8));
      p.isGraph = p.both();
      p.vector(4).dense(5).output();
    });
    recipe("summed-batch", 2, p -> {
      p.settings.miniBatch(false).updater(new Sgd(0.02));
      p.isGraph = p.both();
      p.vector(4).dense(5).output();
    });
    recipe("truncated", 12, p -> {
      p.truncation = p.between(2, 4);
      p.isGraph = p.both();
      int kind = p.each(CELLS.subList(0, 3));
      if (p.both()) {
        p.mask = NetworksPlan.Mask.RAGGED;
        p.labelMask = NetworksPlan.LabelMask.STEP;
      }
      // DL4J goes backwards through each part as if it began with no state, so a cell's gradient is wrong.
      BaseLayer still = (BaseLayer) cell(p, kind);
      still.setIUpdater(new Sgd(0));
      still.setBiasUpdater(new Sgd(0));
      p.sequence(3).add(still).rnnOutput();
    });
  }

  /** A sliding window's settings, and an input's extents that suit them. */
  private record Window(ConvolutionMode mode, int[] kernel, int[] stride, int[] padding, int[] dilation, int[] in) {
    static Window draw(NetworksPlan p, int rank, ConvolutionMode mode, boolean dilates) {
      int[] kernel = p.several(rank, 2, rank == 3 ? 2 : 3);
      int[] stride = p.several(rank, 1, 2);
      int[] padding = p.several(rank, 0, mode == Same || mode == Causal ? 0 : 1);
      int[] dilation = p.several(rank, 1, dilates ? 2 : 1);
      int[] in = new int[rank];
      Arrays.setAll(in, axis -> (kernel[axis] - 1) * dilation[axis] + 1 + stride[axis] * (rank == 3 ? 1 : 2)
          + (mode == Strict ? 0 : p.between(0, 1)));
      return new Window(mode, kernel, stride, padding, dilation, in);
    }

    <T extends ConvolutionLayer.BaseConvBuilder<?>> T shape(NetworksPlan p, T layer) {
      layer.convolutionMode(mode);
      layer.setKernelSize(kernel);
      layer.setStride(stride);
      layer.setPadding(padding);
      layer.setDilation(dilation);
      layer.hasBias(!p.oneIn(4));
      layer.nOut(p.between(2, 3));
      return layer;
    }
  }

  /** An image input and a layer with parameters, whose gradient tests what follows. */
  private static NetworksPlan image(NetworksPlan p, int height, int width) {
    return p.image(height, width, 2)
        .add(new ConvolutionLayer.Builder(2, 2).convolutionMode(Same).dataFormat(p.imageFormat()).nOut(3));
  }

  private static NetworksPlan volume(NetworksPlan p, int... extents) {
    return p.volume(extents[0], extents[1], extents[2])
        .add(new Convolution3D.Builder(1, 1, 1).dataFormat(p.volumeFormat()).nIn(2).nOut(3));
  }

  /** A network around a 3D layer, whose output's shape DL4J often infers wrongly. */
  private static void aroundVolume(NetworksPlan p, Layer layer, int... extents) {
    p.infersTypes = false;
    volume(p, extents).add(layer).head(new Cnn3DLossLayer.Builder(p.volumeFormat()));
  }

  private static void planar(
      String name, int variants, Function<NetworksPlan, ConvolutionLayer.BaseConvBuilder<?>> layer) {
    recipe(name, variants, p -> {
      p.isChannelsLast = p.both();
      var w = Window.draw(p, 2, p.each(MODES), true);
      image(p, w.in[0], w.in[1]).add(w.shape(p, layer.apply(p))).output();
    });
  }

  private static void jointLosses() {
    // With two outputs, DL4J's gradient is that of its score only if they are a softmax's.
    recipe("f-measure", 10, p -> {
      var loss = new LossFMeasure(p.any(1.0, p.real(0.3, 3)));
      boolean hasTwo = p.both();
      p.objective = hasTwo
          ? new NetworksDice.Objective(loss, SOFTMAX, NetworksDice.Labels.ONE_HOT)
          : new NetworksDice.Objective(loss, SIGMOID, NetworksDice.Labels.BINARY);
      eachHead(p, hasTwo ? 2 : 1);
    });
    recipe("multi-label", 10, p -> {
      var activation = p.both() ? IDENTITY : p.any(TANH, SIGMOID, SOFTMAX);
      p.objective = new NetworksDice.Objective(new LossMultiLabel(), activation, NetworksDice.Labels.BINARY);
      eachHead(p, p.between(3, 5));
    });
    // There are no images, since CnnLossLayer wants labels of its own shape.
    recipe("mixture-density", 8, p -> {
      int mixtures = p.between(1, 3);
      int width = p.both() ? p.between(2, 3) : 1;
      var loss = LossMixtureDensity.builder().gaussians(mixtures).labelWidth(width).build();
      p.objective = new NetworksDice.Objective(loss, p.any(IDENTITY, TANH), NetworksDice.Labels.REAL);
      eachHead(p, mixtures * (width + 2));
    });
  }

  /** Runs through outputs of vectors and of sequences, with and without a mask, and of images. */
  private static void eachHead(NetworksPlan p, int size) {
    var kind = p.each(List.of("vector", "example", "sequence", "step", "image"));
    switch (kind) {
      case "vector", "example" -> p.vector(4).dense(5).head(new OutputLayer.Builder().nOut(size));
      case "sequence", "step" -> p.sequence(3).add(cell(p, 1)).head(new RnnOutputLayer.Builder().nOut(size));
      default -> p.image(3, 4, 2).add(new ConvolutionLayer.Builder(2, 2).nOut(size)).head(new CnnLossLayer.Builder());
    }
    p.labelMask = switch (kind) {
      case "example" -> NetworksPlan.LabelMask.EXAMPLE;
      case "step" -> NetworksPlan.LabelMask.STEP;
      default -> NetworksPlan.LabelMask.NONE;
    };
  }

  private static void convolutions() {
    planar("conv2d", 12, p -> new ConvolutionLayer.Builder().dataFormat(p.imageFormat()));
    planar("deconv2d", 6, p -> new Deconvolution2D.Builder().dataFormat(p.imageFormat()));
    // DL4J lists the parameters of the next two out of their stored order, so that a penalty or a
    // bias updater lands on a shifted slice.
    planar("depthwise", 6, p -> new DepthwiseConvolution2D.Builder()
        .dataFormat(uniformly(p).imageFormat()).depthMultiplier(p.between(1, 2)));
    planar("separable", 6, p -> new SeparableConvolution2D.Builder()
        .dataFormat(uniformly(p).imageFormat()).depthMultiplier(p.between(1, 2)));
    recipe("conv1d", 16, p -> {
      p.isChannelsLast = p.both();
      var w = Window.draw(p, 1, p.each(List.of(Truncate, Same, Strict, Causal)), true);
      // With NWC, DL4J throws in training, and lays a mask along the wrong axis.
      p.trains = !p.isChannelsLast;
      if (p.both() && !p.isChannelsLast) {
        p.mask = p.any(NetworksPlan.Mask.RAGGED, NetworksPlan.Mask.GAPS);
      }
      p.time = w.in[0] + 2;
      p.sequence(2).add(cell(p, 1))
          .add(w.shape(p, new Convolution1DLayer.Builder().rnnDataFormat(p.rnnFormat()))).rnnOutput();
    });
    // The sixth variant, NDHWC with Strict, has DL4J test the wrong axes.
    recipe("conv3d", 5, p -> {
      p.isChannelsLast = p.both();
      var w = Window.draw(p, 3, p.each(MODES), true);
      aroundVolume(p, w.shape(p, new Convolution3D.Builder().dataFormat(p.volumeFormat())).nIn(3).build(), w.in);
    });
    recipe("deconv3d", 4, p -> {
      p.isChannelsLast = p.both();
      var w = Window.draw(p, 3, p.each(MODES), true);
      aroundVolume(p, w.shape(p, new Deconvolution3D.Builder().dataFormat(p.volumeFormat())).nIn(3).build(), 2, 4, 2);
    });
    recipe("pool1d", 12, p -> {
      var pool = new Subsampling1DLayer.Builder().poolingType(p.each(POOLS.subList(0, 3))).pnorm(p.between(2, 3));
      var w = Window.draw(p, 1, p.each(MODES.subList(0, 2)), false);
      p.mask = p.both() ? NetworksPlan.Mask.RAGGED : NetworksPlan.Mask.NONE;
      Subsampling1DLayer layer = pool.kernelSize(w.kernel[0]).stride(w.stride[0])
          .convolutionMode(w.mode).avgPoolIncludePadInDivisor(p.oneIn(2)).build();
      // The builder would also pad the unit axis, and then the layer throws.
      layer.setPadding(new int[] {w.padding[0], 0});
      p.sequence(2).add(cell(p, 1)).add(layer).rnnOutput();
    });
    recipe("pool2d", 12, p -> {
      int kind = p.each(CELLS);
      var w = Window.draw(p, 2, p.each(MODES), true);
      p.isChannelsLast = p.oneIn(2);
      image(p, w.in[0], w.in[1]).add(new SubsamplingLayer.Builder(w.kernel, w.stride, w.padding)
          .poolingType(POOLS.get(kind == 3 ? 1 : kind)).avgPoolIncludePadInDivisor(kind == 3).pnorm(p.between(2, 3))
          .dilation(w.dilation).convolutionMode(w.mode).dataFormat(p.imageFormat())).output();
    });
    recipe("pool3d", 8, p -> {
      p.isChannelsLast = p.both();
      PoolingType kind = p.each(POOLS.subList(0, 2));
      var w = Window.draw(p, 3, p.each(MODES), false);
      aroundVolume(p, new Subsampling3DLayer.Builder(w.kernel, w.stride, w.padding)
          .poolingType(kind).convolutionMode(w.mode).dataFormat(p.volumeFormat()).build(), w.in);
    });
    recipe("global-pool", 12, p -> {
      var pool = new GlobalPoolingLayer.Builder(p.each(POOLS)).pnorm(p.between(2, 3));
      int form = p.each(List.of(0, 1, 2));
      p.isChannelsLast = form == 0 && p.oneIn(2);
      (form == 2 ? volume(p, 2, 4, 2) : image(p, 4, 5)).add(pool.collapseDimensions(form != 1)).output();
    });
    recipe("local-response", 2, p -> {
      p.trains = false; // DL4J's gradient is inexact.
      p.isChannelsLast = p.both();
      p.image(3, 4, 2).add(new ConvolutionLayer.Builder(2, 2).dataFormat(p.imageFormat()).nOut(6))
          .add(new LocalResponseNormalization.Builder(p.real(1, 2), p.any(3, 5), p.real(0.1, 0.5), p.real(0.5, 0.9))
              .dataFormat(p.imageFormat())).output();
    });
    recipe("resize1d", 3, p -> p.sequence(2).add(cell(p, 1)).add(p.each(List.<Layer>of(
        new ZeroPadding1DLayer(1, 2), new Cropping1D(2, 1), new Upsampling1D.Builder(2).build()))).rnnOutput());
    recipe("resize2d", 8, p -> {
      p.isChannelsLast = p.both();
      CNN2DFormat format = p.imageFormat();
      image(p, 4, 6).add(p.each(List.<Layer>of(
          new ZeroPaddingLayer.Builder(1, 0, 2, 1).dataFormat(format).build(), new Cropping2D(format, 0, 1, 2, 1),
          new Upsampling2D.Builder().size(new int[] {2, 1}).dataFormat(format).build(),
          new SpaceToDepthLayer.Builder<>(2, format).build()))).output();
    });
    recipe("resize3d", 3, p -> aroundVolume(p, p.each(List.<Layer>of(
        new ZeroPadding3DLayer.Builder(1, 0, 0, 1, 0, 2).build(), new Cropping3D(1, 0, 0, 1, 2, 1),
        new Upsampling3D.Builder().size(new int[] {1, 3, 2}).build())), 3, 2, 4));
    recipe("flat-volume", 2, p -> {
      p.isChannelsLast = true; // The preprocessor that DL4J infers suits only NDHWC.
      volume(p, 2, 4, 5).output();
    });
    recipe("cnn-loss", 4, p -> {
      p.isChannelsLast = p.both();
      image(p, 4, 2).head(new CnnLossLayer.Builder().format(p.imageFormat()));
    });
    recipe("cnn3d-loss", 4, p -> {
      p.isChannelsLast = p.both();
      volume(p, 2, 4, 2).head(new Cnn3DLossLayer.Builder(p.volumeFormat()));
    });
  }

  /** Has all of a layer's parameters trained alike. */
  private static NetworksPlan uniformly(NetworksPlan p) {
    p.penalties = 0;
    p.settings.biasUpdater(null);
    return p;
  }

  /** A SimpleRnn (without layer norm, with which DL4J throws), or one of the three LSTMs. */
  private static Layer cell(NetworksPlan p, int kind) {
    var gate = p.any(SIGMOID, SIGMOID, HARDSIGMOID);
    BaseRecurrentLayer.Builder<?> cell =
        switch (kind) {
          case 0 -> new SimpleRnn.Builder();
          case 1 -> new LSTM.Builder().gateActivationFunction(gate);
          case 2 -> new GravesLSTM.Builder().gateActivationFunction(gate);
          default -> new GravesBidirectionalLSTM.Builder().gateActivationFunction(gate);
        };
    cell.dataFormat(p.rnnFormat());
    cell.nOut(4);
    return cell.build();
  }

  /** Draws the layout, and gives an input of the next kind of mask. */
  private static NetworksPlan sequence(NetworksPlan p) {
    p.isChannelsLast = p.oneIn(3);
    p.mask = p.each(MASKS);
    return p.sequence(3);
  }

  private static void sequences() {
    recipe("recurrent", 24, p -> {
      int kind = p.each(CELLS);
      sequence(p).add(cell(p, kind));
      if (p.both()) {
        p.add(cell(p, kind));
      }
      if (kind == 3) {
        // An LSTM that heeds a mask has a wrong gradient if any error reaches a masked step.
        p.trains = p.mask != NetworksPlan.Mask.GAPS;
        p.labelMask = NetworksPlan.LabelMask.AS_FEATURES;
      }
      p.rnnOutput();
    });
    recipe("bidirectional", 12, p -> {
      var mode = p.each(List.of(Bidirectional.Mode.values()));
      sequence(p).add(new Bidirectional(mode, cell(p, p.between(0, 2)))).rnnOutput();
    });
    recipe("last-step", 12, p -> {
      int kind = p.each(CELLS);
      sequence(p).add(new LastTimeStep(kind == 3 ? new Bidirectional(cell(p, 1)) : cell(p, kind))).output();
      // The wrapper makes an LSTM heed the mask, with the same wrong gradient.
      p.trains = kind == 0 || p.mask == NetworksPlan.Mask.NONE || (kind < 3 && p.mask == NetworksPlan.Mask.RAGGED);
    });
    recipe("sequence-pool", 12, p -> {
      // With NWC, DL4J pools the features.
      p.mask = p.each(MASKS);
      p.sequence(3).add(cell(p, 1)).add(new GlobalPoolingLayer.Builder(p.each(POOLS)).pnorm(p.between(2, 3))).output();
    });
    recipe("sequence-pool-kept", 2, p -> p.sequence(3).add(cell(p, 1))
        .add(new GlobalPoolingLayer.Builder(p.each(POOLS)).collapseDimensions(false)).rnnOutput());
    recipe("rnn-loss", 4, p -> {
      p.mask = p.each(MASKS);
      p.isChannelsLast = p.both();
      p.trains = !p.isChannelsLast; // With NWC, DL4J throws as it scores.
      // With a features mask alone, DL4J's gradient is not that of its score.
      p.labelMask = NetworksPlan.LabelMask.AS_FEATURES;
      p.sequence(3).add(cell(p, 1)).head(new RnnLossLayer.Builder().dataFormat(p.rnnFormat()));
    });
    // There is no mask, since DL4J orders its rows by step and those of the data by example.
    recipe("time-distributed", 2, p -> {
      p.isChannelsLast = p.both();
      p.sequence(3).add(cell(p, 1))
          .add(new TimeDistributed(new DenseLayer.Builder().nOut(2).build(), p.rnnFormat())).rnnOutput();
    });
    recipe("mask-layer", 3, p -> sequence(p).add(cell(p, 1)).add(new MaskLayer()).add(cell(p, 2)).rnnOutput());
    recipe("mask-zero", 8, p -> {
      double blank = p.both() ? 0.5 : 0;
      int kind = p.each(CELLS.subList(0, 2));
      boolean hasGaps = p.both();
      p.trains = kind == 0 || !hasGaps; // The wrapped LSTM heeds the mask, as above.
      p.sequence(3).add(new MaskZeroLayer(cell(p, kind), blank)).rnnOutput();
      var kept = p.stepMask(p.batch, p.time, hasGaps);
      p.arrays.get("input0").subi(blank).muli(kept.reshape(p.batch, 1, p.time)).addi(blank);
      p.arrays.put("label_mask0", kept);
    });
    recipe("repeat", 2, p -> {
      p.isChannelsLast = p.both();
      p.vector(3).dense(2).add(new RepeatVector.Builder<>(5).dataFormat(p.rnnFormat())).add(cell(p, 1)).rnnOutput();
    });
    recipe("embedding-sequence", 6, p -> {
      p.mask = p.each(MASKS);
      p.isChannelsLast = p.both();
      p.input(InputType.feedForward(p.time), p.fill(() -> p.between(0, 5), p.batch, p.time)).masked()
          .add(new EmbeddingSequenceLayer.Builder().nIn(6).nOut(3).inputLength(p.time).hasBias(p.oneIn(2))
              .outputDataFormat(p.rnnFormat()))
          .add(cell(p, 1)).rnnOutput();
    });
    recipe("attention", 6, p -> {
      p.mask = p.each(MASKS);
      p.trains = false; // DL4J's gradient is twice the true one.
      boolean projects = p.both();
      p.sequence(3).add(cell(p, 1))
          .add(new SelfAttentionLayer.Builder().nIn(4).nOut(4).nHeads(projects ? 2 : 1).projectInput(projects))
          .rnnOutput();
    });
  }

  private static void preprocessors() {
    recipe("dense-over-time", 6, p -> sequence(p).add(cell(p, 1)).dense(3).add(cell(p, 0)).rnnOutput());
    recipe("flat-image", 2, p -> p.input(InputType.convolutionalFlat(3, 4, 2), p.uniform(-1, 1, p.batch, 24))
        .add(new ConvolutionLayer.Builder(2, 2).nOut(3)).output());
    recipe("declared-dense", 2, p -> declared(p).vector(4)
        .add(new DenseLayer.Builder().nIn(4).nOut(5)).head(new OutputLayer.Builder().nIn(5).nOut(3)));
    recipe("declared-recurrent", 2, p -> declared(p).sequence(2)
        .add(new LSTM.Builder().nIn(2).nOut(4))
        .head(new RnnOutputLayer.Builder().dataFormat(RNNFormat.NCW).nIn(4).nOut(3)));
    recipe("declared-image", 2, p -> declared(p).vector(3).add(new DenseLayer.Builder().nIn(3).nOut(24))
        .through(new FeedForwardToCnnPreProcessor(3, 4, 2)).add(new ConvolutionLayer.Builder(2, 2).nIn(2).nOut(3))
        .through(new CnnToFeedForwardPreProcessor(2, 3, 3)).head(new OutputLayer.Builder().nIn(18).nOut(3)));
    recipe("declared-volume", 2, p -> declared(p).vector(3).add(new DenseLayer.Builder().nIn(3).nOut(48))
        .through(new FeedForwardToCnn3DPreProcessor(2, 3, 4, 2, true))
        .add(new Convolution3D.Builder(2, 2, 2).dataFormat(p.volumeFormat()).nIn(2).nOut(3))
        .through(new Cnn3DToFeedForwardPreProcessor(1, 2, 3, 3, true)).head(new OutputLayer.Builder().nIn(18).nOut(3)));
    recipe("declared-video", 2, p -> declared(p).sequence(24)
        .through(new RnnToCnnPreProcessor(3, 4, 2)).add(new ConvolutionLayer.Builder(2, 2).nIn(2).nOut(2))
        .through(new CnnToRnnPreProcessor(2, 3, 2)).add(new LSTM.Builder().nIn(12).nOut(3))
        .head(new RnnOutputLayer.Builder().dataFormat(RNNFormat.NCW).nIn(3).nOut(3)));
  }

  /** Leaves sizes and preprocessors to the recipe, in both kinds of network. */
  private static NetworksPlan declared(NetworksPlan p) {
    p.infersTypes = false;
    p.isGraph = p.both();
    return p;
  }

  private static String[] branches(NetworksPlan p, int count) {
    String[] names = new String[count];
    Arrays.setAll(names, index -> p.vector(2 + index).dense(4).last);
    return names;
  }

  private static void vertices() {
    recipe("merge", 1, p -> p.add(new MergeVertex(), branches(p, 3)).output());
    recipe("merge-images", 2, p -> {
      p.isChannelsLast = p.both();
      p.add(new MergeVertex(), image(p, 4, 2).last, image(p, 4, 2).last).output();
    });
    recipe("merge-sequences", 4, p -> {
      p.isChannelsLast = p.both();
      p.mask = p.each(MASKS);
      p.add(new MergeVertex(), p.sequence(2).add(cell(p, 0)).last, p.sequence(3).add(cell(p, 1)).last).rnnOutput();
    });
    recipe("element-wise", 5, p -> {
      var op = p.each(List.of(ElementWiseVertex.Op.values()));
      p.add(new ElementWiseVertex(op), branches(p, op == ElementWiseVertex.Op.Subtract ? 2 : 3)).output();
    });
    recipe("unary-vertex", 12, p -> {
      GraphVertex vertex = p.each(List.of(new SubsetVertex(1, 2), new ScaleVertex(p.real(-2, 2)),
          new ShiftVertex(p.real(-1, 1)), new L2NormalizeVertex()));
      p.each(List.<Runnable>of(() -> p.vector(3).dense(4).add(vertex).output(),
          () -> image(p, 4, 2).add(vertex).head(new CnnLossLayer.Builder()),
          () -> p.sequence(3).add(cell(p, 1)).add(vertex).rnnOutput())).run();
    });
    recipe("distance", 2, p -> p.add(new L2Vertex(), branches(p, 2)).output());
    recipe("stack", 2, p -> {
      String shared = p.add(new StackVertex(), branches(p, 2)).dense(3).last;
      p.add(new MergeVertex(), p.add(new UnstackVertex(1, 2), shared).last, p.add(new UnstackVertex(0, 2), shared).last)
          .output();
    });
    recipe("reshape", 2, p -> p.vector(3).dense(24)
        .add(new ReshapeVertex(p.both() ? 'f' : 'c', new int[] {-1, 2, 3, 4}, null))
        .add(new ConvolutionLayer.Builder(2, 2).nOut(2)).output());
    recipe("last-step-vertex", 3, p -> {
      p.mask = p.each(MASKS);
      p.sequence(3).add(cell(p, 1)).add(new LastTimeStepVertex("in0")).output();
    });
    recipe("duplicate", 3, p -> {
      p.mask = p.each(MASKS);
      p.sequence(2).vector(3).dense(2).add(new DuplicateToTimeSeriesVertex("in0"));
      p.add(new MergeVertex(), "in0", p.last).add(cell(p, 1)).rnnOutput();
    });
    recipe("reverse", 3, p -> {
      p.mask = p.each(MASKS);
      p.sequence(3).add(cell(p, 1)).add(new ReverseTimeSeriesVertex(p.mask == NetworksPlan.Mask.NONE ? null : "in0"))
          .add(cell(p, 2)).rnnOutput();
    });
    recipe("preprocessor-vertex", 1, p ->
        image(p, 4, 2).add(new PreprocessorVertex(new CnnToFeedForwardPreProcessor(4, 2, 3))).output());
    recipe("pool-helper", 1, p -> {
      p.trains = false; // DL4J gives its gradient the wrong shape, and throws.
      image(p, 4, 3).add(new PoolHelperVertex()).head(new CnnLossLayer.Builder());
    });
    recipe("keras", 3, p -> {
      declared(p).sequence(3).through(p.each(List.<InputPreProcessor>of(
          new KerasFlattenRnnPreprocessor(3, p.time),
          new ReshapePreprocessor(new long[] {3, p.time}, new long[] {3 * p.time}, false),
          new ComposableInputPreProcessor(new PermutePreprocessor(2, 1), new KerasFlattenRnnPreprocessor(3, p.time)))));
      p.head(new OutputLayer.Builder().nIn(3 * p.time).nOut(3));
    });
    recipe("yolo", 1, p -> {
      p.trains = false; // We lack its loss.
      p.isGraph = false;
      p.image(3, 4, 2).add(new ConvolutionLayer.Builder(1, 1).nOut(14))
          .unlabelled(new Yolo2OutputLayer.Builder().boundingBoxPriors(p.uniform(0.5, 2, 2, 2)).build());
    });
    recipe("frozen-vertex", 1, p -> p.vector(3).add(new FrozenVertex(new ScaleVertex(1.5))).dense(4).output());
    recipe("large-graph", 3, p -> {
      List<String> names = new ArrayList<>(List.of(branches(p, 2)));
      List<String> ends = new ArrayList<>(names);
      while (names.size() < 24) {
        String parent = names.get(p.between(0, names.size() - 1));
        ends.remove(parent);
        names.add(p.from(parent).dense(p.between(2, 4)).last);
        ends.add(p.last);
      }
      p.add(new MergeVertex(), ends.toArray(String[]::new)).output().from(names.get(5)).output();
    });
  }

  private NetworksRecipes() {}
}
