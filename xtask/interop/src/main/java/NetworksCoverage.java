import java.io.File;
import java.io.IOException;
import java.util.*;
import java.util.regex.Pattern;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.databind.JsonNode;

/** What the cases must use between them, judged from the files that were written. */
final class NetworksCoverage {
  /** Patterns for a class's name, or for {@code Class.key=value}, in any configuration. */
  private static final String RUN = """
      Network Graph DropoutLayer CenterLossOutputLayer PoolHelperVertex FrozenVertex
      normalized0 reverted0 input1 output1 Convolution1DLayer.rnnDataFormat=NWC
      LocalResponseNormalization Activation{ELU.alpha=0.6,GELU.precise=true} masked.SelfAttentionLayer
      """;

  /** The same, in a case that was trained. */
  private static final String TRAINED = """
      DenseLayer.hasBias=false DenseLayer.hasLayerNorm=true OutputLayer RnnOutputLayer LossLayer
      RnnLossLayer CnnLossLayer Cnn3DLossLayer ActivationLayer EmbeddingLayer EmbeddingSequenceLayer
      Convolution{1DLayer,Layer,3D}.convolutionMode={Truncate,Strict,Same}
      Convolution{1DLayer,Layer,3D}.{stride,dilation}=.*2.* Convolution{1DLayer,Layer,3D}.padding=.*1.*
      Convolution1DLayer.convolutionMode=Causal Convolution1DLayer.rnnDataFormat=NCW
      ConvolutionLayer.cnn2dDataFormat={NCHW,NHWC} Convolution3D.dataFormat={NCDHW,NDHWC}
      Deconvolution{2D,3D} {Depthwise,Separable}Convolution2D Subsampling{1D,,3D}Layer.poolingType={MAX,AVG}
      Subsampling{1D,}Layer.poolingType=PNORM SubsamplingLayer.avgPoolIncludePadInDivisor={true,false}
      GlobalPoolingLayer.poolingType={MAX,AVG,SUM,PNORM} GlobalPoolingLayer.collapseDimensions={true,false}
      BatchNormalization.{useLogStd,lockGammaBeta}={true,false}
      PReLULayer.sharedAxes=.*2.* ZeroPadding{1D,,3D}Layer {Cropping,Upsampling}{1D,2D,3D} SpaceToDepthLayer
      SimpleRnn {,Graves,GravesBidirectional}LSTM Bidirectional.mode={ADD,MUL,AVERAGE,CONCAT} LastTimeStep
      TimeDistributed Mask{Zero,}Layer RepeatVector ElementWiseMultiplicationLayer
      AutoEncoder VariationalAutoencoder FrozenLayer{,WithBackprop}
      {Cnn,Cnn3D,Rnn}ToFeedForwardPreProcessor FeedForwardTo{Cnn,Cnn3D,Rnn}PreProcessor
      {CnnToRnn,RnnToCnn}PreProcessor ElementWiseVertex.op={Add,Subtract,Product,Average,Max}
      {Merge,Subset,Scale,Shift,L2,L2Normalize,Stack,Unstack,Reshape,LastTimeStep,Preprocessor}Vertex
      {DuplicateTo,Reverse}TimeSeriesVertex Graph.topologicalOrder=(.*?,){21}.*
      Activation{Cube,ELU,HardSigmoid,HardTanH,Identity,LReLU,RationalTanh,ReLU,ReLU6,Sigmoid,Softmax}
      Activation{SoftPlus,SoftSign,TanH,RectifiedTanh,SELU,Swish,ThresholdedReLU,GELU,Mish}
      Activation{LReLU.alpha=0.3,ThresholdedReLU.theta=0.25}
      ActivationReLU.{max,threshold,negativeSlope}=0.* Loss.*.weights=.*
      Loss{MCXENT,NegativeLogLikelihood,SparseMCXENT,BinaryXENT,MSE,MAE,L1,L2,MSLE,MAPE,KLD,Hinge}
      Loss{SquaredHinge,Poisson,CosineProximity,Wasserstein,FMeasure,MultiLabel,MixtureDensity}
      {Sgd,NoOp,Nesterovs,Adam,AMSGrad,AdaMax,Nadam,AdaGrad,RmsProp,AdaDelta} DenseLayer.biasUpdater=.*
      {Exponential,Step,Inverse,Poly,Sigmoid,Map}Schedule.scheduleType={ITERATION,EPOCH}
      DenseLayer.regularization{,Bias}=.*{L1Reg,L2Reg,applyLR.:true,applyLR.:false}.*
      DenseLayer.gradientNormalization={RenormalizeL2,ClipL2}Per{Layer,ParamType}
      DenseLayer.gradientNormalization=ClipElementWiseAbsoluteValue .*miniBatch=false
      {Network,Graph}.backpropType=TruncatedBPTT {Network,Graph}.iterationCount=[12]
      {Network,Graph}.dataType={DOUBLE,FLOAT} label_mask={example,step,output} mask={ragged,gaps}
      masked.{SimpleRnn,LSTM,GravesLSTM,GravesBidirectionalLSTM,Bidirectional,GlobalPoolingLayer}
      masked.{Subsampling1DLayer,Convolution1DLayer}
      """;

  private final Set<String> run = new HashSet<>();
  private final Set<String> trained = new HashSet<>();

  void add(File folder, Map<String, INDArray> arrays) throws IOException {
    JsonNode json = NetworksModel.configuration(new File(folder, "model.zip"));
    Set<String> facts = new HashSet<>(arrays.keySet());
    collect(json, json.has("confs") ? "Network" : "Graph", facts);
    if (arrays.containsKey("mask0")) {
      List.copyOf(facts).forEach(fact -> facts.add("masked." + fact));
      boolean hasGap = Arrays.deepToString(arrays.get("mask0").toIntMatrix()).contains("0, 1");
      facts.add(hasGap ? "mask=gaps" : "mask=ragged");
    }
    INDArray mask = arrays.get("label_mask0");
    if (mask != null) {
      boolean isWhole = mask.equalShapes(arrays.get("labels0"));
      facts.add("label_mask=" + (mask.size(1) == 1 ? "example" : isWhole ? "output" : "step"));
    }
    (arrays.containsKey("scores") ? trained : run).addAll(facts);
  }

  private static void collect(JsonNode node, String outer, Set<String> facts) {
    String owner = node.has("@class") ? node.get("@class").asText().replaceAll(".*\\.", "") : outer;
    facts.add(owner);
    node.fields().forEachRemaining(field -> {
      JsonNode value = field.getValue();
      if (!value.isNull()) {
        facts.add(owner + "." + field.getKey() + "=" + (value.isTextual() ? value.asText() : value));
      }
    });
    node.forEach(child -> collect(child, owner, facts));
  }

  List<String> unused() {
    run.addAll(trained);
    List<String> unused = new ArrayList<>();
    Arrays.stream(RUN.split("\\s+")).forEach(pattern -> seek(pattern, run, unused));
    Arrays.stream(TRAINED.split("\\s+")).forEach(pattern -> seek(pattern, trained, unused));
    return unused;
  }

  /** Braces that hold commas expand as in a shell, and each expansion must be found. */
  private static void seek(String pattern, Set<String> facts, List<String> unused) {
    var braces = Pattern.compile("\\{([^{}]*,[^{}]*)}").matcher(pattern);
    if (braces.find()) {
      for (String option : braces.group(1).split(",", -1)) {
        seek(pattern.substring(0, braces.start()) + option + pattern.substring(braces.end()), facts, unused);
      }
    } else if (facts.stream().noneMatch(Pattern.compile(pattern).asMatchPredicate())) {
      unused.add(pattern);
    }
  }
}
