// A run's ONNX models, which serve all its symbols, and their last answer.
#ifndef SACMT5_MODELS_MQH
#define SACMT5_MODELS_MQH

#include "Alerts.mqh"
#include "Network.mqh"
#include "Run.mqh"

class CSacModels
{
private:
   CSacNetwork m_actor;
   CSacNetwork m_critic1;
   CSacNetwork m_critic2;

   bool IsNear(const double found, const double expected) const
   {
      const double tolerance = 0.001;  // The terminal's onnxruntime is not the one export used.
      return MathAbs(found - expected) <= tolerance * (1.0 + MathAbs(expected));
   }

   bool PassesSelfTest(const CSacRun &run)
   {
      float row[];
      ArrayResize(row, row_size);
      for(int i = 0; i < row_size; i++)
         row[i] = (float)run.self_test_row[i];
      if(!Answer(row))
         return false;
      const int count = ArraySize(output);
      for(int i = 0; i < count; i++)
         if(!IsNear(output[i], run.self_test[i]))
            return false;
      return !has_critics || (IsNear(q1, run.self_test[count]) && IsNear(q2, run.self_test[count + 1]));
   }

public:
   float  output[];  // The target, -1..1, then the means, then the log deviations.
   int    row_size;
   bool   has_critics;
   double q1;
   double q2;

   bool Load(const CSacRun &run)
   {
      if(run.format != SAC_LIBRARY_FORMAT)
         return SacRefuse("This run and Include\\sacmt5 are from different versions. Export it again.");
      row_size = run.row_size;
      has_critics = ArraySize(run.critic1) > 0;
      if(!m_actor.Load(run.actor, row_size, run.outputs) ||
         (has_critics && !(m_critic1.Load(run.critic1, row_size + 1, 1) &&
                           m_critic2.Load(run.critic2, row_size + 1, 1))))
         return SacRefuse(StringFormat("The models did not load (error %d). Update the terminal.",
                                       GetLastError()));
      return PassesSelfTest(run) ||
             SacRefuse("Self-test failed: the models answer differently here. Export the run again.");
   }

   void Release(void)
   {
      m_actor.Release();
      m_critic1.Release();
      m_critic2.Release();
   }

   // Runs the models on the row. The critics value the actor's own target.
   bool Answer(float &row[])
   {
      if(!m_actor.Run(row, output) || MathAbs(output[0]) > 1.0)
         return false;
      if(!has_critics)
         return true;
      ArrayResize(row, row_size + 1);
      row[row_size] = output[0];
      float value[];
      if(!m_critic1.Run(row, value))
         return false;
      q1 = value[0];
      if(!m_critic2.Run(row, value))
         return false;
      q2 = value[0];
      return true;
   }
};

#endif
